# Flaws in the RPC backend, whose server trusts whoever can connect.
product: llama.cpp
advisories:
  - id: CVE-2026-119052
    title: An oversized message length aborts the RPC server
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-10-29
    affected: [{introduced: b2877, fixed: b11935}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-119052

  - id: CVE-2026-118375
    title: A peer's RDMA message overflows the receiver's stack
    severity: critical
    score: 9.2
    impact: code execution
    published: 2026-10-28
    affected: [{introduced: b8802, fixed: b11865}]
    active: {all: [{any: [rpc-server, rpc-client]}, rdma]}
    basis: >-
      The record requires the RDMA transport and names the server. A client receives through the
      same rdma_recv, so a hostile server could attack it too.
    note: The record starts at b8841, which moved the function. The unchecked copy came with b8802.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-118375
      - https://github.com/ggml-org/llama.cpp/commit/adb541a6ad07

  - id: CVE-2026-86317
    title: A tensor's dimensions trip an assertion in the RPC server
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-09-07
    affected: [{last_affected: b10941}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    note: >-
      The record ends at release 0.4.0, which is reported to be b10809. Builds through b10941 call
      themselves 0.4.0 too.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-86317

  - id: CVE-2026-78147
    title: The RPC server does not check a tensor's operation or its parameters
    severity: high
    score: 7.3
    impact: bad validation
    published: 2026-08-23
    affected: [{last_affected: b10470}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    note: The record names commit bec4772f6 (b9913). The function is unchanged in b10470.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-78147

  - id: CVE-2026-78148
    title: A crafted graph makes the RPC server follow a null pointer
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-08-23
    affected: [{last_affected: b10470}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    note: The record names commit bec4772f6 (b9913). The function is unchanged in b10470.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2026-78148

  - id: GHSA-j8rj-fmpv-wcxw
    aliases: [CVE-2026-34159]
    title: A tensor with no buffer lets a client read and write the RPC server's memory
    severity: critical
    score: 9.8
    impact: code execution
    published: 2026-03-26
    affected: [{fixed: b8492}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    note: The repository's advisory reportedly ends at b7991, short of the fix.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-34159
      - https://github.com/ggml-org/llama.cpp/commit/39bf0d3c6a95

  - id: GHSA-wcr5-566p-9cwj
    aliases: [CVE-2024-42479]
    title: A client can write to any address in the RPC server
    severity: critical
    score: 10.0
    impact: code execution
    published: 2024-08-12
    affected: [{fixed: b3561}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2024-42479

  - id: GHSA-5vm9-p64x-gqw9
    aliases: [CVE-2024-42478]
    title: A client can read any address in the RPC server
    severity: medium
    score: 5.3
    impact: information leak
    published: 2024-08-12
    affected: [{fixed: b3561}]
    active: rpc-server
    basis: The record places the flaw in the RPC server. A client (--rpc) does not run that code.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2024-42478

  - id: GHSA-mqp6-7pv6-fqjf
    aliases: [CVE-2024-42477]
    title: An unknown tensor type makes the RPC server read past a table
    severity: medium
    score: 5.3
    impact: information leak
    published: 2024-08-12
    affected: [{fixed: b3561}]
    active: rpc-server
    basis: The record names the rpc_tensor structure, which only the RPC server reads from a peer.
    provenance: primary
    sources: https://www.cve.org/CVERecord?id=CVE-2024-42477
