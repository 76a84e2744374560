// Requests to the editor's server.

export async function ask(path, body) {
  const options = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The editor has stopped. Start “fogwatch camera edit” again and open its new address. Your changes are kept.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const askJson = async (path, body) => (await ask(path, body)).json();
