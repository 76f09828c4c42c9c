export const Dream = async ({ directory, client }) => {
  const indexes = new Map(), subagents = new Set()
  const env = { ...process.env, DREAM_OPENCODE_VERSION: '1' }
  const fields = session => ({ session_id: session, cwd: directory })

  // Read once a session, so that the system prompt stays the same and the provider's cache holds.
  function indexOf(session) {
    if (!indexes.has(session)) {
      indexes.set(session, call('start', fields(session), env).then(({ text, notice }) => {
        const toast = { body: { message: notice, variant: 'info' } }
        if (notice && !subagents.has(session)) client.tui?.showToast(toast)?.catch(() => {})
        return text
      }))
    }
    return indexes.get(session)
  }

  return {
    'experimental.chat.system.transform': async ({ sessionID }, { system }) => {
      const text = await indexOf(sessionID)
      if (text) system.push(text)
    },
    'chat.message': async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic)
      if (!typed.length || subagents.has(sessionID)) return
      await indexOf(sessionID)
      const prompt = typed.map(part => part.text).join('\n')
      const { text } = await call('prompt', { ...fields(sessionID), prompt }, env)
      // Parts are ordered by id, and this one follows the last.
      const id = `${parts.at(-1).id}d`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },
    'tool.execute.before': async ({ tool, sessionID }, { args }) => {
      if (tool !== 'bash') return
      const { refusal } = await call('before', { ...fields(sessionID), tool_input: args })
      if (refusal) throw new Error(refusal)
    },
    'tool.execute.after': async ({ tool, sessionID, args }, result) => {
      if (tool !== 'bash') return
      const { text } = await call('after', { ...fields(sessionID), tool_input: args, tool_response: result.output })
      if (text) result.output += `\n\n${text}`
    },
    event: async ({ event: { type, properties } }) => {
      if (type === 'session.created' && properties.info?.parentID) subagents.add(properties.info.id)
      if (type === 'session.idle' && !subagents.has(properties.sessionID)) callAndWait('stop', fields(properties.sessionID))
    },
  }
}

// opencode 2 runs this in a server that outlives its windows, once for each folder.
async function setup({ location, session, tool, event }) {
  if (!session?.hook) return // opencode 1 calls it too.
  const sessions = new Map(), cacheLifetime = 3600_000
  const env = { ...process.env, DREAM_OPENCODE_VERSION: '2' }
  const fields = id => ({ session_id: id, cwd: location.directory })

  // The index stays the same for as long as the provider's cache may hold it.
  function opened(sessionID) {
    const known = sessions.get(sessionID)
    if (known && Date.now() - known.used < cacheLifetime) return Object.assign(known, { used: Date.now() })
    const index = call('start', { ...fields(sessionID), source: known ? 'resume' : 'startup' }, env)
    const isSubagent = session.get({ sessionID }).then(info => Boolean(info.parentID), () => false)
    return sessions.set(sessionID, { index, isSubagent, used: Date.now() }).get(sessionID)
  }

  // What is recalled is stored beside the prompt and not in it, so it never counts as typed.
  await session.hook('prompt', async message => {
    const { index, isSubagent } = opened(message.sessionID)
    await index
    if (await isSubagent) return
    const { text } = await call('prompt', { ...fields(message.sessionID), prompt: message.prompt.text }, env)
    if (text) message.metadata = { ...message.metadata, dreamRecall: text }
  })
  await session.hook('context', async request => {
    const { text } = await opened(request.sessionID).index
    if (text) request.system.push({ type: 'text', text })
    for (const message of request.messages) {
      const text = message.metadata?.dreamRecall
      if (text && message.role === 'user') message.content = [...message.content, { type: 'text', text }]
    }
  })
  await tool.hook('execute.before', async ({ tool, sessionID, input }) => {
    if (tool !== 'shell') return
    const { refusal } = await call('before', { ...fields(sessionID), tool_input: input })
    if (refusal) throw new Error(refusal)
  })
  await tool.hook('execute.after', async used => {
    if (used.tool !== 'shell' || used.status !== 'completed') return
    const { content, output } = used.result
    const outcome = { tool_input: used.input, tool_response: output?.output, exit_code: output?.exit }
    const { text } = await call('after', { ...fields(used.sessionID), ...outcome })
    if (text) used.result = { ...used.result, content: [...content, { type: 'text', text }] }
  })

  const unloaded = new AbortController()
  async function watchForStops() {
    for await (const { type, data } of event.subscribe({ signal: unloaded.signal })) {
      const ended = /^session\.execution\.(succeeded|failed|interrupted)$/.test(type) && sessions.get(data.sessionID)
      if (ended && !await ended.isSubagent) callAndWait('stop', fields(data.sessionID))
    }
  }
  watchForStops().catch(() => {})
  return () => unloaded.abort()
}

export default { id: 'dream-tui', server: Dream, setup }
