# The connectors that move or offload the KV cache.
product: vllm
features:
  kv-connector:
    when: {any: [{flag: kv-transfer-config}, {flag: kv-offloading-size}]}
    if_true: a KV connector is configured
    if_false: no KV connector is configured
    basis: _post_init_kv_transfer_config also creates one for --kv-offloading-size, from 0.11.1.
    remedies:
      - drop_flags: [kv-transfer-config, kv-offloading-size, kv-offloading-backend]
        effect: the KV cache is neither offloaded nor shared, which ends disaggregated serving

  external-kv-connector:
    when:
      all:
        - {flag: kv-transfer-config, contains: [kv_connector_module_path]}
        - unknown: what the external KV connector is built on
          settle: check which of vLLM's connectors it wraps or extends
    if_true: an external KV connector wraps the flawed one
    if_false: no external KV connector is loaded
    basis: kv_connector_module_path loads any class, which may extend one of vLLM's own.

  nixl-connector:
    when: {any: [{flag: kv-transfer-config, contains: [Nixl]}, external-kv-connector]}
    if_true: a NIXL connector is in use
    if_false: no NIXL connector is in use
    basis: >-
      kv_connector/factory.py registers NixlConnector and its pull and push forms. Names are looked
      for in the whole configuration, since MultiConnector nests others.

  mooncake-connector:
    when: {any: [{flag: kv-transfer-config, contains: [MooncakeConnector]}, external-kv-connector]}
    if_true: MooncakeConnector is in use
    if_false: MooncakeConnector is not in use
    basis: >-
      kv_connector/factory.py. Names are looked for in the whole configuration, since MultiConnector
      nests others.

  p2p-nccl-connector:
    when: {any: [{flag: kv-transfer-config, contains: [P2pNccl]}, external-kv-connector]}
    if_true: P2pNcclConnector is in use
    if_false: P2pNcclConnector is not in use
    basis: >-
      kv_connector/factory.py. Names are looked for in the whole configuration, since MultiConnector
      nests others.

  mooncake:
    when: {flag: kv-transfer-config, contains: [Mooncake]}
    if_true: the KV cache moves through Mooncake
    if_false: Mooncake is not in use
    basis: >-
      Either Mooncake connector in kv_connector/factory.py (0.8.4), since the records clear only
      servers without Mooncake.

  pynccl-pipe:
    when: {flag: kv-transfer-config, contains: [PyNcclConnector]}
    if_true: the KV cache moves through PyNcclPipe
    if_false: PyNcclPipe is not in use
    basis: >-
      simple_connector.py opens the pipe for PyNcclConnector, a connector of the V0 engine (0.8.4).

  lmcache-mp-connector:
    when:
      any:
        - {flag: kv-transfer-config, contains: [LMCacheMP]}
        - all: [{since: 0.23.0}, {flag: kv-offloading-backend, is: [lmcache]}]
        - external-kv-connector
    if_true: the LMCache-MP connector is in use
    if_false: the LMCache-MP connector is not in use
    basis: >-
      From 0.23.0 --kv-offloading-backend lmcache selects LMCacheMPConnector (vllm/config/vllm.py).

  p2p-offloading:
    when:
      any:
        - all:
            - {flag: kv-transfer-config, contains: [secondary_tiers]}
            - {flag: kv-transfer-config, contains: [p2p]}
        - external-kv-connector
    if_true: the KV cache is offloaded to a peer-to-peer tier
    if_false: no peer-to-peer offloading tier is configured
    basis: >-
      kv_offload/tiering/factory.py builds it for an entry of type p2p in secondary_tiers (0.31.0).

advisories:
  - id: GHSA-frvg-qw88-hww9
    aliases: [CVE-2026-94624]
    title: Requests that name unreachable peers use up the offloading tier's sockets
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-09-21
    affected: [{fixed: 0.32.0}]
    active: p2p-offloading
    basis: The CVE record requires OffloadingConnector with a peer-to-peer secondary tier.
    note: The CVE record stops at 0.29.0 and scores it 7.5. The fix shipped in 0.32.0.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-frvg-qw88-hww9
      - https://github.com/vllm-project/vllm/pull/51504

  - id: GHSA-rhcx-5729-88vg
    aliases: [CVE-2026-116180]
    title: prompt_logprobs on a prefix that a connector supplied kills the engine
    severity: high
    score: 7.7
    impact: denial of service
    published: 2026-10-09
    affected: [{introduced: 0.8.5, fixed: 0.31.0}]
    active: kv-connector
    basis: The CVE record requires prompt positions that a KV connector reports as computed.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-rhcx-5729-88vg

  - id: GHSA-2823-qmq8-rwvj
    aliases: [CVE-2026-105756]
    title: A cache_salt that LMCache-MP rejects kills the engine
    severity: medium
    score: 6.5
    impact: denial of service
    published: 2026-10-05
    affected: [{fixed: 0.30.0}]
    active: lmcache-mp-connector
    basis: The CVE record limits it to that connector.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-2823-qmq8-rwvj
      - https://github.com/vllm-project/vllm/pull/51444

  - id: CVE-2026-93436
    title: Rejected requests leak memory on a decode worker
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-17
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: nixl-connector
    basis: The CVE record requires disaggregated serving, and places it in nixl/push_worker.py.
    note: >-
      The CVE record stops at 0.29.0 and names no fix. Some trackers name 0.30.0, but that release
      does not mend the code that the record cites.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-93436
      - https://github.com/vllm-project/vllm/pull/55677

  - id: CVE-2026-94622
    title: Incomplete kv_transfer_params kill a NIXL decode engine
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-21
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: nixl-connector
    basis: The CVE record places it in the NIXL connector.
    note: >-
      The CVE record stops at 0.29.0 and names no fix. Some trackers name 0.30.0, but that release
      does not mend the code that the record cites.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-94622
      - https://github.com/vllm-project/vllm/pull/54807

  - id: CVE-2026-94623
    title: Prompts of different lengths in one request kill a NIXL decode worker
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-21
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: nixl-connector
    basis: >-
      The CVE record places it in the NIXL worker's _apply_prefix_caching, whose assertion does not
      depend on --enable-prefix-caching (0.29.0).
    note: >-
      The CVE record stops at 0.29.0 and names no fix. Some trackers name 0.30.0, but that release
      does not mend the code that the record cites.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-94623
      - https://github.com/vllm-project/vllm/pull/51505

  - id: CVE-2026-94625
    title: Rejected requests leave Mooncake transfers waiting, which delays valid ones
    severity: medium
    score: 5.3
    impact: denial of service
    published: 2026-09-21
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: mooncake-connector
    basis: The CVE record places it in MooncakeConnector.
    note: >-
      The CVE record stops at 0.29.0 and names no fix. Some trackers name 0.30.0, but that release
      does not mend the code that the record cites.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-94625
      - https://github.com/vllm-project/vllm/pull/51236

  - id: CVE-2026-94626
    title: A huge tp_size in kv_transfer_params exhausts a NIXL decode worker's memory
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-21
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: nixl-connector
    basis: The CVE record places it in the NIXL connector.
    note: >-
      The CVE record stops at 0.29.0 and names no fix. Some trackers name 0.30.0, but that release
      does not mend the code that the record cites.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-94626
      - https://github.com/vllm-project/vllm/pull/51137

  - id: CVE-2026-94627
    title: Prompts that share a Mooncake transfer id leak KV cache blocks
    severity: high
    score: 7.5
    impact: denial of service
    published: 2026-09-21
    affected: [{last_affected: 0.29.0}]
    uncertain: [{introduced: 0.30.0}]
    active: mooncake-connector
    basis: The CVE record places it in MooncakeConnector.
    note: >-
      The CVE record stops at 0.29.0 and names no fix. The function that it cites is unchanged
      through 0.33.0.
    provenance: primary
    sources:
      - https://www.cve.org/CVERecord?id=CVE-2026-94627
      - https://github.com/vllm-project/vllm/pull/49796

  - id: GHSA-vfp2-c8pq-v6h6
    aliases: [CVE-2026-116176]
    title: X-Request-Id makes a prefill worker send its KV cache to any host
    severity: high
    score: 8.2
    impact: request forgery, information leak
    published: 2026-10-09
    affected: [{introduced: 0.9.2, fixed: 0.24.0}]
    active: p2p-nccl-connector
    basis: The CVE record places it in P2pNcclConnector, which 0.24.0 removes.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-vfp2-c8pq-v6h6

  - id: GHSA-hjq4-87xh-g4fv
    aliases: [CVE-2025-47277]
    title: PyNcclPipe listens on every interface and unpickles what it receives
    severity: critical
    score: 9.8
    impact: code execution
    published: 2025-05-20
    affected: [{introduced: 0.6.5, fixed: 0.8.5}]
    active: {all: [pynccl-pipe, {not: v1-requested}]}
    basis: The CVE record limits it to PyNcclPipe with the V0 engine.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-hjq4-87xh-g4fv
      - https://github.com/vllm-project/vllm/pull/15988

  - id: GHSA-hj4w-hm2g-p6w5
    aliases: [CVE-2025-32444, PYSEC-2025-42]
    title: The Mooncake pipe still unpickles messages from open ZeroMQ sockets
    severity: critical
    score: 10.0
    impact: code execution
    published: 2025-04-29
    affected: [{introduced: 0.6.5, fixed: 0.8.5}]
    active: mooncake
    basis: The CVE record clears servers without the Mooncake integration.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-hj4w-hm2g-p6w5

  - id: GHSA-x3m8-f7g5-qhm7
    aliases: [CVE-2025-29783, PYSEC-2025-63]
    title: The Mooncake pipe unpickles tensors from any host
    severity: critical
    score: 9.0
    impact: code execution
    published: 2025-03-19
    affected: [{introduced: 0.6.5, fixed: 0.8.0}]
    active: mooncake
    basis: PYSEC-2025-63 limits it to servers that use Mooncake.
    provenance: primary
    sources:
      - https://github.com/vllm-project/vllm/security/advisories/GHSA-x3m8-f7g5-qhm7
