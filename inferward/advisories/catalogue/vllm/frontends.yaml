# The Rust front end and its gRPC service.
product: vllm
advisories:
  - id: GHSA-5fj9-pfhr-6j48
    aliases: [CVE-2026-105759]
    title: Made-up HTTP methods grow the Rust front end's metrics without bound
    severity: medium
    score: 5.9
    impact: denial of service
    published: 2026-09-23
    affected: [{fixed: 0.30.0}]
    active: rust-frontend
    basis: >-
      The advisory places it in the Rust front end's metrics middleware, whose method label is
      bounded in 0.30.0 and not in 0.29.0.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-5fj9-pfhr-6j48

  - id: CVE-2026-103241
    title: Deeply nested tool arguments crash the Rust front end's Gemma 4 parser
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-30
    affected: [{fixed: 0.30.0}]
    active: rust-frontend
    basis: The CVE record places it in rust/src/parser/src/unified/gemma4.rs.
    note: >-
      The CVE record lists releases through 0.26.0 and scores it 5.3, and some trackers name 0.27.0
      as the fix. The parser's depth limit first ships in 0.30.0.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-103241
      - https://github.com/vllm-project/vllm/pull/54303

  - id: GHSA-qff2-492f-9fm4
    aliases: [CVE-2026-100652]
    title: The Rust front end passes on stop_token_ids outside the vocabulary
    severity: medium
    score: 5.9
    impact: denial of service
    published: 2026-09-12
    affected: [{introduced: 0.22.0, fixed: 0.24.0}]
    active: rust-frontend
    basis: The CVE record names the Rust front end, over HTTP and gRPC.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-qff2-492f-9fm4

  - id: GHSA-6pgw-f3pv-4h8q
    aliases: [CVE-2026-116173]
    title: Rust gRPC requests escape the limits on logprob token ids
    severity: medium
    score: 5.9
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.22.0, fixed: 0.24.0}]
    active: rust-frontend
    basis: >-
      The advisory names the Rust gRPC service, but 0.24.0 adds the check to the text layer that the
      Rust HTTP routes share, so a closed gRPC port clears nothing.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-6pgw-f3pv-4h8q

  - id: GHSA-rwfw-xvg3-3937
    title: Rust gRPC requests escape --max-logprobs
    severity: medium
    score: 5.9
    impact: denial of service
    affected: [{introduced: 0.22.0, fixed: 0.24.0}]
    active: rust-frontend
    basis: >-
      The advisory names the Rust gRPC service, but 0.24.0 adds the check to the text layer that the
      Rust HTTP routes share, so a closed gRPC port clears nothing.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-rwfw-xvg3-3937

  - id: GHSA-w2v2-5662-8v5q
    title: The Rust gRPC service passes on prompt token ids outside the vocabulary
    severity: medium
    score: 5.9
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.22.0, fixed: 0.24.0}]
    active: rust-frontend
    basis: >-
      The advisory names the Rust gRPC service, but 0.24.0 adds the check to the text layer that the
      Rust HTTP routes share, so a closed gRPC port clears nothing.
    provenance: secondary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-w2v2-5662-8v5q
