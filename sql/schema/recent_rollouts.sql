-- One row per rollout: a summary, and where in its file the record lies.
create table recent_rollouts (
    lot integer,
    step bigint,
    task varchar,
    "group" varchar,
    reward double,
    solved boolean,
    is_eval boolean,
    stop_reason varchar,
    turns integer,
    line bigint,
    "offset" bigint,
    text_bytes bigint
);
