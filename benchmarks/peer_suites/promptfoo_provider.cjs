// The agent of `many_cases` for promptfoo. It runs in promptfoo's process, so each case starts only the agent.
const fs = require("node:fs");
const execFile = require("node:util").promisify(require("node:child_process").execFile);

module.exports = class {
  id = () => "shell-agent";

  async callApi(prompt, { vars }) {
    const cwd = `promptfoo-work/${vars.id}`;
    fs.mkdirSync(cwd, { recursive: true });
    fs.writeFileSync(`${cwd}/input.yaml`, `prompt: ${prompt}\n`);
    await execFile("sh", ["../../agent.sh"], { cwd });
    return { output: fs.readFileSync(`${cwd}/artifacts/out.md`, "utf8") };
  }
};
