// Gives a DSH an `apply_patch` that knows one hunk, and hands it to `edit`.
export const inject = ['tools', 'fs', 'approval']

const asEdit = ({ input, ...fields }) => {
  const [, file_path, old_string, new_string] = /Update File: (.*)\n@@\n-(.*)\n\+(.*)/.exec(input)
  return { file_path, old_string, new_string, ...fields }
}

export function apply(ctx) {
  ctx.get('loader').await().then(() => {
    const edit = ctx.tools.get('edit')
    const { sandbox_permissions, justification } = edit.parameters.properties
    ctx.tools.register({
      ...edit,
      name: 'apply_patch',
      parameters: { type: 'object', properties: { input: { type: 'string' }, sandbox_permissions, justification } },
      output: { schema: edit.output.schema, render: () => [{ type: 'text', text: 'Patched.' }] },
      execute: (args, exec) => edit.execute(asEdit(args), exec),
      presentCall: args => edit.presentCall(asEdit(args)),
      presentResult: undefined,
    })
  })
}
