// In version 0.1.0 a browser kept its own names for tensors, as "name ID" in local storage. The daemon gets them here.
import { announce, findTensor, giveFreeName, identifierOf, isUnnamed } from "./store.js";

/** A name that somebody has chosen since stays. One that cannot be handed over now is kept for the next visit. */
export async function handOverNames() {
  const keys = Object.keys(localStorage).filter((key) => /^name [\da-f]{64}$/.test(key));
  for (const key of keys) {
    const id = key.slice("name ".length);
    const name = localStorage.getItem(key) ?? "";
    try {
      const tensor = await findTensor(id);
      if (tensor?.name && isUnnamed(tensor))
        await giveFreeName(
          tensor.name,
          /^[A-Za-z][\w-]{0,50}\.[\w.-]{1,50}$/.test(name) ? name : identifierOf(name, 100),
        );
      localStorage.removeItem(key);
    } catch {
      continue;
    }
  }
  if (keys.length) announce();
}
