# Token ids, sampling parameters and speculative decoding.
product: vllm
features:
  no-tokenizer:
    when: {any: [{flag: skip-tokenizer-init}, {flag: tokens-only}]}
    if_true: no tokenizer is loaded (--skip-tokenizer-init or --tokens-only)
    if_false: a tokenizer is loaded
    basis: vllm/engine/arg_utils.py forces skip_tokenizer_init for --tokens-only.
    remedies:
      - drop_flags: [skip-tokenizer-init, tokens-only]
        effect: the tokenizer is loaded; a tokens-only server then needs --enable-scale-out

  unsharded-embedding:
    when: {any: [{not: tensor-parallel}, {env: VLLM_REPLICATE_EMBED, is: [1, true]}]}
    if_true: the embedding table is not split by tensor parallelism
    if_false: tensor parallelism masks token ids outside the embedding table
    basis: >-
      VocabParallelEmbedding.forward masks ids only when it is sharded, which VLLM_REPLICATE_EMBED
      turns off (0.31.0).

  unpadded-vocabulary:
    when:
      any:
        - {config: vocab_size, multiple_of: 64}
        - {config: text_config.vocab_size, multiple_of: 64, default: 1}
        - all:
            - any:
                - {flag: hf-overrides, contains: [vocab_size]}
                - all: [{model: known}, {config: speculators_config}]
            - unknown: the vocabulary size that is served in place of the one in config.json
              settle: check whether it is a multiple of 64
    if_true: the vocabulary size is a multiple of 64
    if_false: the vocabulary size is no multiple of 64
    basis: >-
      VocabParallelEmbedding pads its table to a multiple of 64, which leaves spare rows otherwise.
      A multimodal model's table has the size in text_config, whatever the top level says.

  speculative-decoding:
    when:
      any:
        - flag: speculative-config
        - flag: spec-method
        - flag: spec-model
        - flag: spec-tokens
        - config: speculators_config
    if_true: speculative decoding is on
    if_false: speculative decoding is off
    basis: >-
      create_speculative_config in 0.17.1 and 0.23.0. A repository with a speculators_config turns
      it on without any flag.
    remedies:
      - drop_flags: [speculative-config, spec-method, spec-model, spec-tokens]
        effect: tokens are generated more slowly

  hidden-state-extraction:
    when: {flag: speculative-config, contains: [extract_hidden_states]}
    if_true: the speculative method is extract_hidden_states
    if_false: the speculative method extract_hidden_states is not used
    basis: vllm/config/speculative.py never infers this method (0.19.1).

  thinking-budgets:
    when: {any: [{flag: reasoning-parser}, {flag: reasoning-config}, {program: [vllm-rs]}]}
    if_true: reasoning is configured, so requests can set a thinking budget
    if_false: no reasoning parser or configuration is set
    basis: >-
      The budget's state exists only with a reasoning configuration, which --reasoning-parser
      creates (0.21.0, 0.27.1). vllm-rs sets up its own engine, so it counts as on.

advisories:
  - id: GHSA-q9v9-qpjp-fc24
    title: Without a tokenizer, a token id outside the vocabulary kills the engine
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-11-02
    affected: [{introduced: 0.28.0, fixed: 0.33.0}]
    active: no-tokenizer
    basis: validate_token_ids returns early without a tokenizer in 0.32.0, and not in 0.33.0.
    note: >-
      It is the gap left by the fix for GHSA-25q3-v2hm-8vpf. Earlier releases skip the check too.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-q9v9-qpjp-fc24

  - id: GHSA-q97c-p368-75c4
    aliases: [CVE-2026-115916]
    title: A token id one past the vocabulary passes validation and kills the engine
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-10-20
    affected: [{fixed: 0.32.0}]
    active: {all: [unsharded-embedding, unpadded-vocabulary]}
    basis: >-
      In the CVE record the id must meet a table that is neither sharded nor padded. 0.32.0 lowers
      max_token_id by one in tokenizers/hf.py.
    note: The repository's advisory first ended its range at 0.30.0. The fix is in 0.32.0.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-q97c-p368-75c4
      - https://github.com/vllm-project/vllm/pull/59491

  - id: CVE-2026-105922
    aliases: [PYSEC-2026-4319]
    title: A penalty on a request with prompt embeddings kills the engine
    severity: medium
    score: 4.3
    impact: denial of service
    published: 2026-10-06
    affected: [{fixed: 0.32.0}]
    uncertain: [{introduced: 0.32.0, last_affected: 0.33.0}]
    active: prompt-embeds
    basis: >-
      The upstream report that the CVE record cites needs prompt_embeds, whose positions hold no
      valid token ids for the penalty to count.
    note: >-
      The CVE record lists releases through 0.31.0 and no fix. Other sources name 0.32.0, but the
      code that collects a prompt's ids for the penalty is unchanged until 0.34.0 removes it.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-105922
      - https://github.com/vllm-project/vllm/issues/57719

  - id: GHSA-6cxc-2vcg-w5qc
    title: One request's allowed_token_ids can constrain the next request in its batch slot
    severity: low
    score: 3.7
    impact: integrity
    published: 2026-10-06
    affected: [{fixed: 0.31.0}]
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-6cxc-2vcg-w5qc
      - https://github.com/vllm-project/vllm/pull/43931

  - id: GHSA-pc5q-2x89-w436
    aliases: [CVE-2026-93989]
    title: bad_words outside the model's vocabulary corrupt other requests' logits
    severity: low
    score: 3.1
    impact: integrity
    published: 2026-09-19
    affected: [{last_affected: 0.29.0}]
    note: >-
      Some trackers name 0.30.0 as the fix, but the CVE record names none, and the check and the
      kernel that it cites have no new bound through 0.35.0. Later releases may be affected too. The
      0.29.1 of some write-ups does not exist. Checking token ids at a gateway compensates.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-pc5q-2x89-w436
      - https://github.com/vllm-project/vllm/pull/48824

  - id: CVE-2026-93841
    title: Prompt tokens outside the vocabulary corrupt another request's penalty state
    severity: medium
    score: 5.3
    impact: memory corruption
    published: 2026-09-18
    affected: [{last_affected: 0.29.0}]
    note: >-
      Some trackers name 0.30.0 as the fix, but the CVE record names none, and the kernel that it
      cites is unchanged through 0.35.0. Later releases may be affected too.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-93841
      - https://github.com/vllm-project/vllm/pull/49081

  - id: CVE-2026-93840
    title: allowed_token_ids is checked against the tokenizer, not the model's vocabulary
    severity: medium
    score: 5.3
    impact: integrity
    published: 2026-09-18
    affected: [{fixed: 0.29.0}]
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-93840

  - id: GHSA-v5gm-qgmv-gc6c
    title: stop_token_ids outside the vocabulary, with min_tokens, kill the engine
    severity: medium
    score: 6.5
    impact: denial of service
    affected: [{fixed: 0.29.0}]
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-v5gm-qgmv-gc6c

  - id: GHSA-w9r6-29q4-pvpr
    title: stop_token_ids outside the vocabulary write out of bounds on the GPU
    severity: medium
    score: 6.5
    impact: denial of service
    affected: [{introduced: 0.20.1, fixed: 0.29.0}]
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-w9r6-29q4-pvpr

  - id: GHSA-fpch-3xrf-7q96
    title: One request's thinking_token_budget can end another request's reasoning
    severity: medium
    score: 5.3
    impact: information leak
    published: 2026-11-09
    affected: [{introduced: 0.21.0, fixed: 0.28.0}]
    active: thinking-budgets
    basis: >-
      The flawed state holder in thinking_budget_state.py is built only with a reasoning
      configuration (0.21.0, 0.27.1).
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-fpch-3xrf-7q96

  - id: GHSA-8wr5-jm2h-8r4f
    aliases: [CVE-2026-54234]
    title: Speculative decoding can recover a token outside the vocabulary and kill the engine
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-07-02
    affected: [{introduced: 0.17.0, fixed: 0.24.0}]
    active: speculative-decoding
    basis: >-
      The fix bounds sample_recovered_tokens_kernel in the rejection sampler (0.23.0 against
      0.24.0).
    note: >-
      The global advisory starts at 0.17.1, where the repository's range ends. The flawed kernel
      first ships in 0.17.0.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-8wr5-jm2h-8r4f

  - id: GHSA-7h4p-rffg-7823
    aliases: [CVE-2026-54235]
    title: A temperature of NaN or infinity passes validation and reaches the GPU
    severity: medium
    impact: denial of service
    affected: [{fixed: 0.24.0}]
    note: >-
      The advisory's range field ends at 0.8.5, but SamplingParams first refuses such values in
      0.24.0.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-7h4p-rffg-7823

  - id: GHSA-83vm-p52w-f9pw
    aliases: [CVE-2026-44223]
    title: With extract_hidden_states, any penalty parameter kills the engine
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-05-12
    affected: [{introduced: 0.18.0, fixed: 0.20.0}]
    active: hidden-state-extraction
    basis: The CVE record places it in that method's proposer.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-83vm-p52w-f9pw
      - https://github.com/vllm-project/vllm/pull/38610

  - id: GHSA-3mwp-wvh9-7528
    aliases: [CVE-2026-34756]
    title: A request may ask for any number of completions (n)
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-04-03
    affected: [{introduced: 0.1.0, fixed: 0.19.0}]
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-3mwp-wvh9-7528

  - id: GHSA-8c65-hq7q-r7jm
    title: allowed_token_ids kills an engine that decodes speculatively
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.11.1, fixed: 0.18.0}]
    active: speculative-decoding
    basis: >-
      The fix corrects the request count in the rejection sampler's apply_logits_processors (0.17.1
      against 0.18.0).
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-8c65-hq7q-r7jm

  - id: GHSA-wc36-9694-f9rf
    aliases: [CVE-2024-8939]
    title: A large best_of ties up the server
    severity: medium
    score: 6.2
    impact: denial of service
    published: 2024-09-17
    affected: [{last_affected: 0.5.0.post1}]
    provenance: secondary
    sources:
      - https://github.com/advisories/GHSA-wc36-9694-f9rf
