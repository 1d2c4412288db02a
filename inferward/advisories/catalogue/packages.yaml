# Python packages that inference servers depend on.
product: torch
advisories:
  - id: GHSA-53q9-r3pm-6pq6
    aliases: [CVE-2025-32434, PYSEC-2025-41]
    title: torch.load runs code from a crafted file even with weights_only
    severity: critical
    score: 9.3
    impact: code execution
    published: 2025-04-18
    affected: [{fixed: 2.6.0}]
    note: A server may pass a request's tensors to torch.load as well as its model's.
    provenance: primary
    sources: https://github.com/advisories/GHSA-53q9-r3pm-6pq6
---
product: xgrammar
advisories:
  - id: GHSA-389x-67px-mjg3
    aliases: [CVE-2025-32381]
    title: Distinct schemas fill the cache of compiled grammars without limit
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2025-04-09
    affected: [{fixed: 0.1.18}]
    provenance: primary
    sources: https://github.com/advisories/GHSA-389x-67px-mjg3
---
product: ray
advisories:
  - id: GHSA-q279-jhrf-cc6v
    aliases: [CVE-2025-62593]
    title: A web page can run code on Ray by DNS rebinding
    severity: critical
    score: 9.4
    impact: code execution
    published: 2025-11-26
    kev: 2026-08-17
    affected: [{fixed: 2.52.0}]
    note: It needs a running Ray that a victim can reach from Firefox or Safari.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2025-62593
