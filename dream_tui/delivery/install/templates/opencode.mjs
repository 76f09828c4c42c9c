export const Dream = async ({ directory, client }) => {
  const indexes = new Map(), subagents = new Set()
  const fields = session => ({ session_id: session, cwd: directory })

  // Read once a session, so that the system prompt stays the same and the provider's cache holds.
  function indexOf(session) {
    if (!indexes.has(session)) {
      indexes.set(session, call('start', fields(session)).then(({ text, notice }) => {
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
      const { text } = await call('prompt', { ...fields(sessionID), prompt: typed.map(part => part.text).join('\n') })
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
