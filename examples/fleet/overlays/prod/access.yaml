kind: Credential
name: shop-model
provider: anthropic
token: $SHOP_MODEL_KEY
---
# With no user, a binding lets the project's sessions use the credential.
kind: RoleBinding
scope: credential
credential: shop-model
---
kind: RoleBinding
role: project:viewer
scope: project
user: bob
