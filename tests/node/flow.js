// Runs each session of calls in a server process of its own: node flow.js COMMAND legacy|auto SESSIONS_JSON
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, mode, calls] = process.argv.slice(2);
const replies = [];
for (const session of JSON.parse(calls)) {
  const client = new Client({ name: "typescript", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(new StdioClientTransport({ command, args: ["serve"], env: process.env }));
  replies.push(client.getNegotiatedProtocolVersion(), (await client.listTools()).tools.length);
  for (const [name, args] of session) {
    const result = await client.callTool({ name, arguments: args });
    replies.push([Boolean(result.isError), result.content[0].text]);
  }
  await client.close();
}
console.log(JSON.stringify(replies));
