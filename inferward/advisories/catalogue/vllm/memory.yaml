# Caches and buffers through which one request's data reaches another.
product: vllm
features:
  async-scheduling:
    when: {flag: async-scheduling, default: true}
    if_true: asynchronous scheduling is on
    if_false: asynchronous scheduling is off
    basis: >-
      vllm/config/vllm.py turns it on unless told otherwise (0.16.0). The setups for which it stays
      off count as on.
    remedies:
      - set_flags: {async-scheduling: false}
        effect: throughput drops a little

advisories:
  - id: GHSA-7m6h-x95x-82q5
    aliases: [CVE-2026-73558]
    title: An integer overflow in the act_and_mul kernel mixes users' outputs
    severity: medium
    score: 5.3
    impact: information leak
    published: 2026-08-11
    affected: [{fixed: 0.27.0}]
    note: The advisory's range field ends before 0.21.0, but it names 0.27.0 as the fix.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-7m6h-x95x-82q5

  - id: GHSA-v97p-wpxp-px84
    title: Later requests read an earlier one's tokens under asynchronous pipeline parallelism
    severity: medium
    score: 4.8
    impact: information leak
    published: 2026-11-09
    affected: [{introduced: 0.16.0, fixed: 0.21.0}]
    active: {all: [pipeline-parallel, async-scheduling]}
    basis: >-
      The fix in gpu_model_runner.py applies under asynchronous scheduling to pipeline ranks other
      than the last (0.20.2 against 0.21.0).
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-v97p-wpxp-px84

  - id: GHSA-x368-4g9h-fvv4
    aliases: [CVE-2026-7141]
    title: KV cache blocks are reused without being cleared
    severity: low
    impact: use of uninitialised memory
    published: 2026-04-27
    affected: [{fixed: 0.19.1}]
    note: >-
      The CVE record lists releases through 0.19.0 and scores it 5.6. The patch that it cites is in
      a fork, and needs_kv_cache_zeroing is unchanged in 0.19.1 and 0.20.0, so later releases may be
      affected too.
    provenance: primary
    sources:
      - https://github.com/advisories/GHSA-x368-4g9h-fvv4

  - id: GHSA-4qjh-9fv9-r85r
    aliases: [CVE-2025-46570, PYSEC-2025-53]
    title: The time to the first token reveals whether a prompt's prefix is cached
    severity: low
    score: 2.6
    impact: information leak
    published: 2025-05-28
    affected: [{fixed: 0.9.0}]
    active: prefix-caching
    basis: PYSEC-2025-53 requires a hit in the prefix cache.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-4qjh-9fv9-r85r

  - id: GHSA-rm76-4mrf-v9r8
    aliases: [CVE-2025-25183, PYSEC-2025-62]
    title: Predictable hashes let one prompt take another's place in the prefix cache
    severity: low
    score: 2.6
    impact: cache collision
    published: 2025-02-07
    affected: [{fixed: 0.7.2}]
    active: prefix-caching
    basis: PYSEC-2025-62 places it in prefix caching.
    note: >-
      Python 3.12 and later make a collision easier to find. The record does not clear older ones.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-rm76-4mrf-v9r8
