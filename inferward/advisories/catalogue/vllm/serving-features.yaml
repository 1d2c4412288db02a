# Which front end a launch runs, and the engine settings that several advisories share.
product: vllm
features:
  headless:
    when: {flag: headless}
    if_true: this is a headless worker (--headless)
    if_false: this is not a headless worker
    basis: vllm/entrypoints/cli/serve.py starts only engines with --headless, from 0.9.0.

  python-grpc:
    when: {any: [{program: [vllm-grpc]}, {flag: grpc}]}
    if_true: the Python gRPC server is the front end
    if_false: the Python gRPC server is not used
    basis: vllm/entrypoints/cli/serve.py serves gRPC in place of HTTP with --grpc, from 0.18.0.

  http-api:
    when:
      all:
        - program: [vllm-serve, vllm-render, vllm-rs]
        - not: headless
        - not: python-grpc
    if_true: the OpenAI-compatible HTTP API is served
    if_false: this process serves no OpenAI-compatible HTTP API
    basis: >-
      vllm/entrypoints/cli/serve.py and launch.py. A headless worker still runs the requests of
      its head node, so this says nothing about flaws in the engine.

  rust-frontend:
    when:
      all:
        - http-api
        - any:
            - program: [vllm-rs]
            - all:
                - program: [vllm-serve]
                - since: 0.22.0
                - {env: VLLM_USE_RUST_FRONTEND, above: 0}
    if_true: the Rust front end is in use
    if_false: the Rust front end is not in use
    basis: vllm/envs.py has VLLM_USE_RUST_FRONTEND from 0.22.0, off by default.
    remedies:
      - {drop_env: [VLLM_USE_RUST_FRONTEND], effect: the slower Python front end serves}

  scale-out-routes:
    when:
      any:
        - all:
            - since: 0.11.1
            - any: [http-api, headless]
            - any:
                - before: 0.30.0
                - flag: enable-scale-out
                - flag: tokens-only
                - program: [vllm-render]
                - all:
                    - since: 0.35.0
                    - {env: VLLM_SERVER_DEV_MODE, above: 0}
                    - not: {flag: enable-scale-out, is: [false]}
        - all:
            - since: 0.11.1
            - headless
            - unknown: the routes of this worker's head node
              settle: scan the head node's launch, whose verdict holds for its workers
        - all:
            - any: [python-grpc, {flag: grpc-port}]
            - unknown: whether the gRPC service takes the same token-level requests
              settle: upgrade, or let only trusted callers reach the gRPC port
    if_true: the scale-out routes are on
    if_false: the scale-out routes are off
    basis: >-
      /inference/v1/generate first ships in 0.11.1 and is always registered through 0.29.0. From
      0.30.0 vllm/entrypoints/scale_out/factories.py wants --enable-scale-out, --tokens-only or
      `vllm launch render`. In 0.35.0 VLLM_SERVER_DEV_MODE is the default of --enable-scale-out.
    remedies:
      - drop_flags: [enable-scale-out]
        effect: /inference/v1/generate and the render routes stop answering

  generate-runner:
    when: {any: [{flag: runner, is: [generate]}, {flag: task, is: [generate]}]}
    if_true: the launch asks for text generation
    if_false: the launch does not ask for text generation
    basis: A stated runner or task overrides what vllm/config/model.py infers from the model.

  pooling-architecture:
    when:
      any:
        - architecture:
            - "*Classification"
            - "*ForJointSchema"
            - "*ForMaskedLM"
            - "*ForRanking"
            - "*ForRetrieval"
            - "ColQwen*"
            - GritLM
            - HF_ColBERT
            - PrithviGeoSpatialMAE
            - Terratorch
        - all:
            - architecture: ["*Model"]
            - not:
                architecture:
                  - "*ChatModel"
                  - "*LMHeadModel"
                  - AquilaModel
                  - BartModel
                  - ChatGLMModel
                  - MiDashengLMModel
                  - MossAudioModel
                  - NemotronLabsDiffusionModel
                  - Qwen2_5OmniModel
                  - UltravoxModel
    if_true: the model's architecture is one for embedding or scoring
    if_false: the model's architecture is not one for embedding or scoring
    basis: >-
      The pooling tables of registry.py, to 0.35.0. Any other name that ends in Model defaults to
      pooling (_SUFFIX_TO_DEFAULTS), unless registry.py lists it as generative.

  pooling-server:
    when:
      any:
        - {flag: runner, is: [pooling]}
        - {flag: convert, is: [embed, classify, reward]}
        - {flag: task, is: [embed, embedding, classify, score, reward]}
        - all:
            - not: generate-runner
            - any:
                - flag: pooler-config
                - flag: override-pooler-config
                - all: [{model: known}, {any: [pooling-architecture, {model: sentence-transformer}]}]
                - all:
                    - not: {model: known}
                    - {flag: model, contains: [embed, rerank, bge-, gte-]}
                    - unknown: whether the model is served for pooling
                      settle: pass its folder with --model-dir, or state --runner
    if_true: the model is served for embedding or scoring
    if_false: nothing marks this as an embedding or scoring server
    basis: >-
      _get_runner_type in vllm/config/model.py (0.27.1). A sentence-transformers modules.json also
      selects pooling for a generative architecture. A model whose files are not known is
      suspected only by its name.

  remote-code:
    when: {flag: trust-remote-code}
    if_true: the model's own code is trusted (--trust-remote-code)
    if_false: --trust-remote-code is off
    basis: vllm/engine/arg_utils.py; off by default in every release.
    remedies:
      - drop_flags: [trust-remote-code]
        effect: a model that needs its repository's code no longer loads

  prefix-caching:
    when:
      any:
        - flag: enable-prefix-caching
        - all:
            - not: {flag: enable-prefix-caching, is: [false]}
            - any:
                - since: 0.11.0
                - {env: VLLM_USE_V1, above: 0}
                - all: [{since: 0.8.0}, {not: {env: VLLM_USE_V1, is: [0]}}]
    if_true: prefix caching is on
    if_false: prefix caching is off
    basis: >-
      vllm/engine/arg_utils.py turns it on by default in the V1 engine, which is the default from
      0.8.0 and the only one from 0.11.0. The few models for which it stays off count as on.
    remedies:
      - set_flags: {enable-prefix-caching: false}
        effect: repeated prompt prefixes are computed again

  lora:
    when: {flag: enable-lora}
    if_true: LoRA adapters are enabled (--enable-lora)
    if_false: LoRA adapters are off
    basis: vllm/engine/arg_utils.py builds no LoRA configuration without --enable-lora.
    remedies:
      - {drop_flags: [enable-lora, lora-modules], effect: only the base model is served}
