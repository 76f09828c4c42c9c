// Written by `dream install`, and removed by `dream uninstall`.
import { execFile, execFileSync } from 'node:child_process'

const launcher = "@HOME@/.config/opencode/dream-hook", agent = "opencode", timeout = 10000

function parse(output) {
  try {
    const reply = JSON.parse(output)
    return { text: reply.hookSpecificOutput?.additionalContext ?? '', notice: reply.systemMessage ?? '' }
  } catch {
    return { text: '', notice: '' }
  }
}

function call(event, fields) {
  return new Promise(resolve => {
    const child = execFile('/bin/sh', [launcher, event, agent], { timeout }, (_, output) => resolve(output))
    child.stdin.on('error', () => {}).end(JSON.stringify(fields))
  }).then(parse, () => parse(''))
}

function callAndWait(event, fields) {
  try {
    const options = { input: JSON.stringify(fields), timeout, encoding: 'utf8', stdio: 'pipe' }
    return parse(execFileSync('/bin/sh', [launcher, event, agent], options))
  } catch {
    return parse('')
  }
}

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
    event: async ({ event: { type, properties } }) => {
      if (type === 'session.created' && properties.info?.parentID) subagents.add(properties.info.id)
      if (type === 'session.idle' && !subagents.has(properties.sessionID)) callAndWait('stop', fields(properties.sessionID))
    },
  }
}
