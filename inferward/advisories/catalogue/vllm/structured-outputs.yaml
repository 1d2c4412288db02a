# Grammars, schemas and regular expressions that requests bring.
product: vllm
features:
  lm-format-enforcer:
    when:
      any:
        - {flag: structured-outputs-config, contains: [lm-format-enforcer]}
        - {flag: guided-decoding-backend, contains: [lm-format-enforcer]}
        - v0-engine
    if_true: requests can reach the lm-format-enforcer backend
    if_false: the lm-format-enforcer backend is not selected
    basis: >-
      In the V1 engine `auto` never picks it and a request cannot (_validate_structured_outputs,
      0.25.1). In V0 a request may name its backend.
    remedies:
      - drop_flags: [structured-outputs-config, guided-decoding-backend]
        effect: structured outputs use the default backend and settings

advisories:
  - id: GHSA-85xf-c7hm-whqw
    aliases: [CVE-2026-105757]
    title: An error in one structured-output request kills the shared engine
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-09-23
    affected: [{fixed: 0.30.0}]
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-85xf-c7hm-whqw

  - id: GHSA-48jh-3gj7-fg8v
    aliases: [CVE-2026-73556]
    title: lm-format-enforcer compiles a request's regular expression with no time limit
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-08-13
    affected: [{fixed: 0.26.0}]
    active: lm-format-enforcer
    basis: The CVE record places it in that backend.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-48jh-3gj7-fg8v
      - https://github.com/vllm-project/vllm/pull/47595

  - id: GHSA-rwxx-mrjm-wc2m
    aliases: [CVE-2026-55574]
    title: xgrammar and outlines compile a request's regular expression with no time limit
    severity: medium
    impact: denial of service
    affected: [{fixed: 0.24.0}]
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-rwxx-mrjm-wc2m

  - id: GHSA-6qc9-v4r8-22xg
    aliases: [CVE-2025-48942, PYSEC-2025-54]
    title: An invalid JSON schema for guided decoding kills the server
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2025-05-28
    affected: [{introduced: 0.8.0, fixed: 0.9.0}]
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-6qc9-v4r8-22xg

  - id: GHSA-9hcf-v7m4-6m2j
    aliases: [CVE-2025-48943, PYSEC-2025-55]
    title: An invalid regular expression for guided decoding kills the server
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2025-05-28
    affected: [{introduced: 0.8.0, fixed: 0.9.0}]
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-9hcf-v7m4-6m2j

  - id: GHSA-hf3c-wxg2-49q9
    aliases: [CVE-2025-32381]
    title: Unique schemas grow xgrammar's cache until memory runs out
    severity: medium
    score: 6.5
    impact: denial of service
    affected: [{introduced: 0.6.5, fixed: 0.8.4}]
    note: >-
      The CVE is xgrammar's. Its fix adds a limit that vLLM has to set, so a newer xgrammar alone is
      not counted as enough.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-hf3c-wxg2-49q9

  - id: GHSA-mgrm-fgjv-mhv8
    aliases: [CVE-2025-29770]
    title: Unique schemas grow outlines' cache until the disk is full
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2025-03-19
    affected: [{fixed: 0.8.0}]
    active: v0-engine
    basis: >-
      The CVE record limits it to the V0 engine, where a request can choose outlines whatever the
      server's backend.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-mgrm-fgjv-mhv8
      - https://github.com/vllm-project/vllm/pull/14837
