"""Runs a command of //cmd/builder as an action."""

BUILDER_ATTRS = {
    "_builder": attr.label(
        default = Label("//cuda/private:builder"),
        executable = True,
        allow_files = True,
        cfg = "exec",
    ),
}

def run_builder(ctx, command, args, inputs, outputs, mnemonic, **kwargs):
    """Declares one action.

    Args:
      ctx: the context of a rule that has BUILDER_ATTRS.
      command: the name of the builder's command.
      args: a new `Args` with its flags, each as `--name=value`.
      inputs: the action's inputs.
      outputs: the action's outputs.
      mnemonic: the action's mnemonic.
      **kwargs: passed to `ctx.actions.run`.
    """
    args.use_param_file("@%s")
    args.set_param_file_format("multiline")
    ctx.actions.run(
        executable = ctx.executable._builder,
        arguments = [command, args],
        inputs = inputs,
        outputs = outputs,
        mnemonic = mnemonic,
        **kwargs
    )
