/** A refusal from the server. `reasons` is in the API's form: messages by option. */
export class Refusal extends Error {
  constructor(reasons, status) {
    super(Object.values(reasons).flatMap(messagesIn).join(" "));
    this.reasons = reasons;
    this.status = status;
  }
}

export function messagesIn(detail) {
  return typeof detail === "object" && detail ? Object.values(detail).flatMap(messagesIn) : [String(detail)];
}

const UNEXPLAINED = {
  0: "The server could not be reached. Nothing that you typed is lost: try again.",
  413: "This is larger than the server accepts.",
};

/** Sends a FormData, or anything else as JSON. Gives JSON or HTML text, whichever comes back. */
export function send(url, { method = "GET", body, accept = "application/json", onProgress } = {}) {
  // XMLHttpRequest, since fetch cannot tell how an upload is going.
  const request = new XMLHttpRequest();
  request.open(method, url);
  request.setRequestHeader("Accept", accept);
  request.setRequestHeader("X-Requested-With", "fetch");
  request.setRequestHeader("X-CSRFToken", document.querySelector("meta[name=csrf-token]")?.content ?? "");
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) request.setRequestHeader("Content-Type", "application/json");
  if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      const { status, responseText: text } = request;
      const json = request.getResponseHeader("Content-Type")?.includes("json") && text ? JSON.parse(text) : null;
      if (status === 401 || request.responseURL.includes("/accounts/login/")) {
        reject(new Refusal({ detail: "You are signed out. Sign in from another tab, then try again here." }));
      } else if (status >= 200 && status < 300) resolve(json ?? text);
      else reject(new Refusal(json ?? { detail: UNEXPLAINED[status] ?? "Something went wrong on our side. Try again." }, status));
    };
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Waits until an answer's job has ended, and gives the answer then. */
export async function finished(answer) {
  while (["queued", "running"].includes(answer.status)) {
    await pause(200);
    answer = await send(answer.url);
  }
  if (answer.status !== "ready") throw new Refusal({ detail: answer.error });
  return answer;
}

/** On a model's page: its `base` address, its `version`, and its report's `page`. */
export const pageData = JSON.parse(document.getElementById("page-data")?.textContent ?? "{}");

/** Asks the model on this page, as a member or through a shared link, and gives the answer in the API's shape. */
export async function ask(operation, options) {
  const pinned = /\/(shared|preview)\//.test(pageData.base) ? {} : { version: pageData.version };
  return finished(await send(`${pageData.base}ask/${operation}/`, { method: "POST", body: { ...pinned, ...options } }));
}
