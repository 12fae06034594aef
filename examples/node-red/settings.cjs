// The example's Node-RED. Whoever signs in can run code on this machine, so it listens only on loopback.

const user = (name) => (["mira", "tomas"].includes(name) ? { username: name, permissions: "*" } : null);

module.exports = {
  uiHost: "127.0.0.1",
  flowFile: "flows.json",
  credentialSecret: false,
  adminAuth: {
    type: "credentials",
    users: async (name) => user(name),
    authenticate: async (name, password) => (password == "quince-ladder-58" ? user(name) : null),
  },
  // It installs nothing, and asks no other server for anything.
  externalModules: { palette: { allowInstall: false }, modules: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] } },
  telemetry: { enabled: false, updateNotification: false },
  logging: { console: { level: "warn" } },
};
