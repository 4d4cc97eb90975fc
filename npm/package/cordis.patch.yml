# The loader has to run before DSH imports its core packages, which is too early for a plugin of the usual kind.
# DSH evaluates `disabled` just before it imports a row. Up to 0.1 its first row is `timer`, and later releases
# start with rows whose id is a number. The rows of `apply --on-load` replace the one and precede the other.
- id: timer
  disabled: !!js >-
    globalThis.dshCorepatch ??= (load => {
    try { load(ctx.baseUrl)('dsh-corepatch')(ctx) }
    catch (error) { console.error(`dsh-corepatch: DSH runs unpatched: the plugin did not run (${error.code ?? error}).`) }
    return false })(process.getBuiltinModule('node:module').createRequire)
- insert:
    - id: '1'
      name: cordis:group
      disabled: !!js >-
        (globalThis.dshCorepatch ??= (load => {
        try { load(ctx.baseUrl)('dsh-corepatch')(ctx) }
        catch (error) { console.error(`dsh-corepatch: DSH runs unpatched: the plugin did not run (${error.code ?? error}).`) }
        return false })(process.getBuiltinModule('node:module').createRequire)) || true
