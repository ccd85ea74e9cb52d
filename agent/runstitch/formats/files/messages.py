"""Protobuf messages, declared with only the fields that are read. Others are skipped when parsing."""

from types import SimpleNamespace

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto


def declare(**messages: str) -> SimpleNamespace:
    """A class for each message, from fields as a .proto file writes them: `repeated float value = 2; ...`."""
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for declaration in fields.split(";"):
            *repeated, kind, field_name, _, number = declaration.split()
            field = message.field.add(name=field_name, number=int(number))
            field.label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
            if kind in messages:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    return SimpleNamespace(**message_factory.GetMessages([file], descriptor_pool.DescriptorPool()))
