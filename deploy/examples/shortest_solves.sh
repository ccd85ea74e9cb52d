#!/bin/sh
# Keeps up to two solves with the fewest messages for each task, from agents that used a tool and finished
# by themselves. A row must be under 15,000 tokens, counted by the tokenizer of the model that you will train:
#
#     sh shortest_solves.sh 'runs/rl_v*' --dataset rft --tokenizer Qwen/Qwen3-8B
exec runstitch harvest \
    --per-task 2 --rank-by messages \
    --where "stop_reason = 'agent_completed'" \
    --min-messages 6 --max-messages 200 \
    --require-system --require-tool-call \
    --max-tokens 14999 \
    --columns messages,tools,source,n_tokens \
    "$@"
