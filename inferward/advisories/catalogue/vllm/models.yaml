# Flaws that a model's own files trigger.
product: vllm
features:
  unadmitted-model:
    when: {not: {model: admitted}}
    if_true: no lockfile vouches for the model
    if_false: the model is admitted
    basis: A model that nobody pinned, checked and approved may be anyone's.
