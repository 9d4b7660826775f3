# This checkout builds with Bzlmod. A user's WORKSPACE loads //cuda:repositories.bzl.
workspace(name = "rules_cudaext")
