export const name = 'dream', inject = ['systemPrompt']

export function apply(ctx) {
  const indexes = new WeakMap()
  const fields = ({ header }) => ({ session_id: header.id, cwd: header.cwd })
  const isTopLevel = ({ header }) => header.cwd && header.origin !== 'subagent'
  const asMessage = text => ({ id: crypto.randomUUID(), role: 'user', source: { kind: 'plugin:dream' }, content: [{ type: 'text', text }] })

  // Read once a session, so that the system prompt stays the same and the provider's cache holds.
  function indexOf(session) {
    if (!session?.header.cwd) return ''
    if (!indexes.has(session)) {
      const { text, notice } = callAndWait('start', fields(session))
      indexes.set(session, notice && isTopLevel(session) ? `${text}\nPass this on to the user once: ${notice}` : text)
    }
    return indexes.get(session)
  }

  // A section's text is a template. Through a variable, braces in the memory stay text.
  ctx.systemPrompt.variable('dream_memory', context => indexOf(context.agent?.session))
  ctx.systemPrompt.section({ name: 'dream:memory', order: 900, text: '{{dream_memory}}' })

  ctx.on('agent/pre-step', async ({ agent: { session } }, next) => {
    const decision = await next()
    const typed = (decision.messages ?? []).filter(message => message.source?.kind === 'user')
    if (!typed.length || !isTopLevel(session)) return decision
    indexOf(session)
    const prompt = typed.flatMap(message => message.content).map(part => part.text ?? '').join('\n')
    const { text } = await call('prompt', { ...fields(session), prompt })
    if (!text) return decision
    return { ...decision, messages: [...decision.messages, asMessage(text)] }
  })

  const runsCommand = ({ name, agent }) => name === 'bash' && agent?.session.header.cwd
  const callFields = exec => ({ ...fields(exec.agent.session), tool_input: exec.arguments })

  ctx.on('tools/pre-execute', async (exec, next) => {
    if (!runsCommand(exec)) return next()
    const { refusal } = await call('before', callFields(exec))
    return refusal ? { kind: 'deny', reason: refusal } : next()
  })

  ctx.on('tools/post-execute', async (exec, result, next) => {
    const decision = await next()
    if (!runsCommand(exec)) return decision
    const { text } = await call('after', { ...callFields(exec), tool_response: result.content })
    return text ? { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), asMessage(text)] } : decision
  })

  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/end' && isTopLevel(session)) callAndWait('stop', fields(session))
  })

  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      definitionId: 'dream-tui',
      name: 'dream',
      description: 'Start a dream about this workspace',
      handler: ({ agent: { session } }) => new Promise(resolve => {
        execFile('/bin/sh', [launcher, 'dream'], { cwd: session.header.cwd }, (error, output) =>
          resolve({ kind: error ? 'error' : 'success', text: output.trim() || String(error) }))
      }),
    })
  })
}
