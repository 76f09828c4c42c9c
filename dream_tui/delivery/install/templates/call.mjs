// Written by `dream install`, and removed by `dream uninstall`.
import { execFile, execFileSync } from 'node:child_process'

const launcher = @LAUNCHER@, agent = @AGENT@, timeout = 10000

function parse(output) {
  try {
    const { hookSpecificOutput: said, systemMessage } = JSON.parse(output)
    return { text: said?.additionalContext ?? '', notice: systemMessage ?? '', refusal: said?.permissionDecisionReason ?? '' }
  } catch {
    return { text: '', notice: '', refusal: '' }
  }
}

function call(event, fields, env = process.env) {
  return new Promise(resolve => {
    const child = execFile('/bin/sh', [launcher, event, agent], { timeout, env }, (_, output) => resolve(output))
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

