"""The two kinds of analysis test: of a target's actions, and of its refusal."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")

def _refusal_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

def make_refusal_test(settings = {}):
    """Returns a test rule that expects analysis to fail under the settings."""
    return analysistest.make(_refusal_impl, expect_failure = True, attrs = {"message": attr.string()}, config_settings = settings)

def _expect(env, subject, wanted, words):
    for word in wanted:
        text = word.removeprefix("!")
        found = any([w.startswith(text[:-1]) for w in words]) if text.endswith("*") else text in words
        asserts.equals(env, text == word, found, "%s: %s" % (subject, word))

def _names(files):
    return [f.basename for f in files.to_list()]

def _actions_impl(ctx):
    env = analysistest.begin(ctx)
    actions = analysistest.target_actions(env)
    target = analysistest.target_under_test(env)
    for mnemonic, count in ctx.attr.counts.items():
        asserts.equals(env, int(count), len([a for a in actions if a.mnemonic == mnemonic]), mnemonic)
    for mnemonic, wanted in ctx.attr.has.items():
        for action in [a for a in actions if a.mnemonic == mnemonic] or fail("no %s action" % mnemonic):
            _expect(env, mnemonic, wanted, action.argv + _names(action.inputs))
    _expect(env, "outputs", ctx.attr.makes, [name for action in actions for name in _names(action.outputs)])
    if ctx.attr.coverage_notes:
        _expect(env, "coverage", ctx.attr.coverage_notes, _names(target[InstrumentedFilesInfo].metadata_files))
    for action in [a for a in actions if a.mnemonic == "CppLink"] if ctx.attr.link_order else []:
        linked = [name for word in action.argv for name in ctx.attr.link_order if name in word]
        asserts.equals(env, ctx.attr.link_order, linked, "link order")
    return analysistest.end(env)

def make_actions_test(settings = {}):
    """Returns a test rule that looks at a target's actions under the settings.

    In its lists, `!` starts a word that must be absent, and `*` ends a prefix.
    """
    return analysistest.make(_actions_impl, config_settings = settings, attrs = {
        "counts": attr.string_dict(doc = "How many actions have each mnemonic."),
        "coverage_notes": attr.string_list(doc = "Names of files that `bazel coverage` is given."),
        "has": attr.string_list_dict(doc = "Arguments and inputs' names of each action with the mnemonic."),
        "link_order": attr.string_list(doc = "Parts of the linker's arguments, in the order in which they must come."),
        "makes": attr.string_list(doc = "Names of the actions' outputs."),
    })

def new_suite():
    """Starts a suite.

    Returns:
      A function that declares one test, and the list to which it adds the test's name. Its `rule`
      declares the subject with the attributes `target`; with no `rule`, `target` is a label.
    """
    tests = []

    def case(name, test, rule, target, **expected):
        if rule:
            rule(name = name + "_subject", tags = ["manual"], **target)
        test(name = name + "_test", size = "small", target_under_test = name + "_subject" if rule else target, **expected)
        tests.append(name + "_test")

    return case, tests
