// Optimize's form as a word in an address. It is in the fragment, so no server or proxy sees it.

/** Browsers cut longer addresses. */
const LONGEST_LINK = 1_000_000;
const LARGEST_FORM = 64 << 20;

/** @param {OptimizeForm} form */
export async function pack({ ir, passes, engine, syntax, switches }) {
  const json = new Blob([JSON.stringify({ ir, passes, engine, syntax, switches })]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  if (json.size > LARGEST_FORM || (packed.byteLength * 4) / 3 > LONGEST_LINK)
    throw new Error("this IR is too long for a link; use Save, and send the file");
  const bytes = Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join("");
  return btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * @param {string} word
 * @returns {Promise<Partial<OptimizeForm>>}
 */
export async function unpack(word) {
  let size = 0;
  const bounded = new TransformStream({
    transform: (chunk, output) => ((size += chunk.length) > LARGEST_FORM ? output.error() : output.enqueue(chunk)),
  });
  try {
    const bytes = Uint8Array.from(atob(word.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded);
    const { ir, passes, engine, syntax, switches } = await new Response(stream).json();
    if ([ir, passes, engine, syntax, ...switches].some((each) => typeof each !== "string")) throw new TypeError();
    return { ir: ir.replace(/\r\n?/g, "\n"), passes, engine, syntax, switches: [...switches] };
  } catch (cause) {
    throw new Error("this link is damaged or cut short, so your own draft is shown", { cause });
  }
}
