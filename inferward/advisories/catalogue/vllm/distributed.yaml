# The sockets between a server's own processes and hosts.
product: vllm
features:
  tensor-parallel:
    when: {flag: tensor-parallel-size, above: 1}
    if_true: tensor parallelism is on
    if_false: tensor parallelism is off
    basis: vllm/engine/arg_utils.py; the size is 1 by default.

  pipeline-parallel:
    when: {flag: pipeline-parallel-size, above: 1}
    if_true: pipeline parallelism is on
    if_false: pipeline parallelism is off
    basis: vllm/engine/arg_utils.py; the size is 1 by default.

  multi-host:
    when:
      all:
        - any: [tensor-parallel, pipeline-parallel]
        - any:
            - {flag: nnodes, above: 1}
            - all:
                - not: {flag: distributed-executor-backend, is: [mp]}
                - unknown: whether the workers span several hosts
                  settle: on a single host, state --distributed-executor-backend mp
    if_true: the workers span several hosts
    if_false: all workers are on one host
    basis: >-
      ParallelConfig picks Ray by itself where the host has too few GPUs (0.8.4), and Ray places
      workers where it likes. Without --nnodes, mp stays on one host.
    remedies:
      - set_flags: {distributed-executor-backend: mp}
        effect: all workers must fit on this host

  v1-requested:
    when: {env: VLLM_USE_V1, above: 0}
    if_true: the V1 engine is forced (VLLM_USE_V1)
    if_false: the V1 engine is not forced
    basis: With VLLM_USE_V1=1, vllm/engine/arg_utils.py stops rather than fall back to V0.

  v0-engine:
    when:
      all:
        - before: 0.11.0
        - not: v1-requested
        - any:
            - before: 0.8.0
            - {env: VLLM_USE_V1, is: [0]}
            - unknown: whether vLLM falls back to its V0 engine
              settle: set VLLM_USE_V1=1
    if_true: the V0 engine is in use
    if_false: the V1 engine is in use
    basis: >-
      V0 is the default before 0.8.0 and gone in 0.11.0. In between, vLLM falls back to it for
      models, flags and hardware that V1 lacks.
    remedies:
      - set_env: {VLLM_USE_V1: 1}
        effect: a model or flag that only V0 supports stops the server at start

  local-queue-on-all-interfaces:
    when: {all: [tensor-parallel, {before: 0.6.2}]}
    if_true: the workers' message queue listens on every interface
    if_false: the workers' message queue is not open on a single host
    basis: shm_broadcast.py binds the socket for local readers to every interface before 0.6.2.

  engine-rpc-server:
    when: {all: [{since: 0.5.4}, {not: {flag: disable-frontend-multiprocessing}}]}
    if_true: the front end reaches the engine through its RPC server
    if_false: the engine's RPC server is not started
    basis: api_server.py starts AsyncEngineRPCServer by default, from 0.5.4.
    remedies:
      - set_flags: {disable-frontend-multiprocessing: true}
        effect: the front end shares the engine's process, which lowers throughput

advisories:
  - id: GHSA-9pcc-gvx5-r5wm
    aliases: [CVE-2025-30165]
    title: Secondary hosts unpickle whatever the primary's socket sends
    severity: high
    score: 8.0
    impact: code execution
    published: 2025-05-06
    affected: [{introduced: 0.5.2, fixed: 0.10.0}]
    uncertain: [{introduced: 0.10.0, fixed: 0.11.0}]
    active: {all: [v0-engine, tensor-parallel, multi-host]}
    basis: The CVE record requires the V0 engine and tensor parallelism across hosts.
    note: >-
      The CVE stops at 0.8.5.post1 and the GHSA names 0.10.0 as the fix, while both texts say that
      it will not be fixed. The V0 engine ships through 0.10.2.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-9pcc-gvx5-r5wm

  - id: GHSA-9f8f-2vmf-885j
    aliases: [CVE-2025-30202]
    title: The primary host's broadcast socket is open to anyone, who can stall it
    severity: high
    score: 7.5
    impact: denial of service
    published: 2025-04-29
    affected: [{introduced: 0.5.2, fixed: 0.8.5}]
    active: {any: [multi-host, local-queue-on-all-interfaces]}
    basis: >-
      The CVE record requires several hosts. Before 0.6.2 the same socket is open on one host too.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-9f8f-2vmf-885j

  - id: GHSA-pgr7-mhp5-fgjp
    aliases: [CVE-2024-9052]
    title: GroupCoordinator.recv_object unpickles what another worker sends
    severity: critical
    score: 9.8
    impact: code execution
    published: 2025-03-20
    affected: [{last_affected: 0.8.1}]
    active: pipeline-parallel
    basis: >-
      Its only caller is recv_tensor_dict, which only pipeline stages use (0.5.1, 0.6.0, 0.8.1).
    note: The CVE was rejected, but the GHSA stands. Later releases unpickle there too.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-pgr7-mhp5-fgjp

  - id: GHSA-5vqr-wprc-cpp7
    aliases: [CVE-2024-11041]
    title: MessageQueue.dequeue unpickles what its socket receives
    severity: critical
    score: 9.8
    impact: code execution
    published: 2025-03-20
    affected: [{last_affected: 0.6.2}]
    active: tensor-parallel
    basis: >-
      The CVE record names the queue, which parallel_state.py creates only for a tensor-parallel
      group of more than one (0.6.2).
    note: No fix is recorded. GHSA-9pcc-gvx5-r5wm covers the same code in later releases.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-5vqr-wprc-cpp7

  - id: GHSA-cj47-qj6g-x7r4
    aliases: [CVE-2024-9053]
    title: The engine's RPC server unpickles what it receives
    severity: critical
    score: 9.8
    impact: code execution
    published: 2025-03-20
    affected: [{last_affected: 0.6.1.post2}]
    active: engine-rpc-server
    basis: >-
      The CVE record names AsyncEngineRPCServer, which api_server.py skips with
      --disable-frontend-multiprocessing (0.6.0).
    note: The advisory stops at 0.6.0, but the same call ships until 0.6.2 replaces that server.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-cj47-qj6g-x7r4
