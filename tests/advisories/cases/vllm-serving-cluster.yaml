product: vllm
cases:
  GHSA-frvg-qw88-hww9:
    - version: 0.31.0
      flags:
        kv-transfer-config:
          kv_connector: OffloadingConnector
          kv_connector_extra_config:
            secondary_tiers:
            - type: p2p
      verdict: exposed
    - version: 0.31.0
      flags:
        kv-transfer-config:
          kv_connector: OffloadingConnector
          kv_connector_extra_config:
            secondary_tiers:
            - type: fs
      verdict: not_exposed
    - {version: 0.31.0, flags: {kv-offloading-size: 16}, verdict: not_exposed}
  GHSA-rhcx-5729-88vg:
    - version: 0.30.0
      flags: {kv-transfer-config: {kv_connector: LMCacheConnectorV1}}
      verdict: exposed
    - {version: 0.30.0, flags: {kv-offloading-size: 16}, verdict: exposed}
    - {version: 0.30.0, verdict: not_exposed}
  GHSA-2823-qmq8-rwvj:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: LMCacheMPConnector}}
      verdict: exposed
    - version: 0.29.0
      flags: {kv-offloading-size: 16, kv-offloading-backend: lmcache}
      verdict: exposed
    - version: 0.22.1
      flags: {kv-offloading-size: 16, kv-offloading-backend: lmcache}
      verdict: not_exposed
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: LMCacheConnectorV1}}
      verdict: not_exposed
  CVE-2026-93436:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: NixlPushConnector}}
      verdict: exposed
    - {version: 0.29.0, verdict: not_exposed}
  CVE-2026-94622:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: NixlConnector}}
      verdict: exposed
    - version: 0.29.0
      flags:
        kv-transfer-config:
          kv_connector: MultiConnector
          kv_connector_extra_config:
            connectors:
            - kv_connector: NixlConnector
      verdict: exposed
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: Ours, kv_connector_module_path: acme.kv}}
      verdict: unknown
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: OffloadingConnector}}
      verdict: not_exposed
    - version: 0.30.0
      flags: {kv-transfer-config: {kv_connector: NixlConnector}}
      verdict: unknown
    - {version: 0.30.0, verdict: not_exposed}
  CVE-2026-94623:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: NixlConnector}, enable-prefix-caching: false}
      verdict: exposed
    - {version: 0.29.0, verdict: not_exposed}
  CVE-2026-94625:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: MooncakeConnector}}
      verdict: exposed
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: MooncakeStoreConnector}}
      verdict: not_exposed
  CVE-2026-94626:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: NixlPullConnector}}
      verdict: exposed
    - {version: 0.29.0, verdict: not_exposed}
  CVE-2026-94627:
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: MooncakeConnector}}
      verdict: exposed
    - version: 0.29.0
      flags: {kv-transfer-config: {kv_connector: NixlConnector}}
      verdict: not_exposed
  GHSA-vfp2-c8pq-v6h6:
    - version: 0.23.0
      flags: {kv-transfer-config: {kv_connector: P2pNcclConnector}}
      verdict: exposed
    - version: 0.23.0
      flags: {kv-transfer-config: {kv_connector: NixlConnector}}
      verdict: not_exposed
  GHSA-hjq4-87xh-g4fv:
    - version: 0.8.4
      flags: {kv-transfer-config: {kv_connector: PyNcclConnector}}
      verdict: exposed
    - version: 0.8.4
      flags: {kv-transfer-config: {kv_connector: PyNcclConnector}}
      env: {VLLM_USE_V1: '1'}
      verdict: not_exposed
    - {version: 0.8.4, verdict: not_exposed}
  GHSA-hj4w-hm2g-p6w5:
    - version: 0.8.4
      flags: {kv-transfer-config: {kv_connector: MooncakeConnector}}
      verdict: exposed
    - version: 0.8.4
      flags: {kv-transfer-config: {kv_connector: PyNcclConnector}}
      verdict: not_exposed
  GHSA-x3m8-f7g5-qhm7:
    - version: 0.7.3
      flags: {kv-transfer-config: {kv_connector: MooncakeConnector}}
      verdict: exposed
    - {version: 0.7.3, verdict: not_exposed}
  GHSA-9pcc-gvx5-r5wm:
    - {version: 0.7.3, flags: {tensor-parallel-size: 16}, verdict: unknown}
    - version: 0.7.3
      flags: {tensor-parallel-size: 16, distributed-executor-backend: ray}
      verdict: unknown
    - version: 0.7.3
      flags: {tensor-parallel-size: 8, distributed-executor-backend: mp}
      verdict: not_exposed
    - {version: 0.7.3, flags: {pipeline-parallel-size: 2}, verdict: not_exposed}
    - {version: 0.9.2, flags: {tensor-parallel-size: 16}, verdict: unknown}
    - version: 0.9.2
      flags: {tensor-parallel-size: 16}
      env: {VLLM_USE_V1: '1'}
      verdict: not_exposed
    - version: 0.10.2
      flags: {tensor-parallel-size: 16}
      env: {VLLM_USE_V1: '0'}
      verdict: unknown
    - {version: 0.11.0, flags: {tensor-parallel-size: 16}, verdict: absent}
  GHSA-9f8f-2vmf-885j:
    - {version: 0.8.4, flags: {pipeline-parallel-size: 2}, verdict: unknown}
    - version: 0.8.4
      flags: {tensor-parallel-size: 2, distributed-executor-backend: mp}
      verdict: not_exposed
    - version: 0.6.1
      flags: {tensor-parallel-size: 2, distributed-executor-backend: mp}
      verdict: exposed
    - {version: 0.8.4, verdict: not_exposed}
  GHSA-pgr7-mhp5-fgjp:
    - {version: 0.8.1, flags: {pipeline-parallel-size: 2}, verdict: exposed}
    - {version: 0.8.1, flags: {tensor-parallel-size: 2}, verdict: not_exposed}
  GHSA-5vqr-wprc-cpp7:
    - {version: 0.6.2, flags: {tensor-parallel-size: 2}, verdict: exposed}
    - {version: 0.6.2, verdict: not_exposed}
  GHSA-cj47-qj6g-x7r4:
    - {version: 0.6.0, verdict: exposed}
    - {version: 0.6.1.post2, verdict: exposed}
    - {version: 0.6.0, flags: {disable-frontend-multiprocessing: true}, verdict: not_exposed}
    - {version: 0.5.3, verdict: not_exposed}
  GHSA-5fj9-pfhr-6j48:
    - {version: 0.29.0, program: vllm-rs, verdict: exposed}
    - {version: 0.29.0, env: {VLLM_USE_RUST_FRONTEND: "1"}, verdict: exposed}
    - {version: 0.29.0, env: {VLLM_USE_RUST_FRONTEND: "0"}, verdict: not_exposed}
    - version: 0.29.0
      env: {VLLM_USE_RUST_FRONTEND: '1'}
      flags: {grpc: true}
      verdict: not_exposed
    - {version: 0.21.0, env: {VLLM_USE_RUST_FRONTEND: "1"}, verdict: not_exposed}
    - {version: 0.29.0, verdict: not_exposed}
  CVE-2026-103241:
    - {version: 0.29.0, program: vllm-rs, verdict: exposed}
    - {version: 0.29.0, verdict: not_exposed}
    - {version: 0.30.0, program: vllm-rs, verdict: absent}
  GHSA-qff2-492f-9fm4:
    - {version: 0.23.0, env: {VLLM_USE_RUST_FRONTEND: "1"}, verdict: exposed}
    - {version: 0.23.0, verdict: not_exposed}
  GHSA-6pgw-f3pv-4h8q:
    - {version: 0.23.0, program: vllm-rs, flags: {grpc-port: 50051}, verdict: exposed}
    - {version: 0.23.0, flags: {grpc: true}, verdict: not_exposed}
  GHSA-rwfw-xvg3-3937:
    - {version: 0.23.0, program: vllm-rs, flags: {grpc-port: 50051}, verdict: exposed}
    - {version: 0.23.0, flags: {grpc: true}, verdict: not_exposed}
  GHSA-w2v2-5662-8v5q:
    - {version: 0.23.0, program: vllm-rs, flags: {grpc-port: 50051}, verdict: exposed}
    - {version: 0.23.0, flags: {grpc: true}, verdict: not_exposed}
