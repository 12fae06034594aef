// Without a root, Next.js would take the SDK's own folder for it.
export default { turbopack: { root: import.meta.dirname } };
