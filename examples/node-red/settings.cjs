// The example's Node-RED. Whoever signs in can run code on this machine, so it listens only on loopback.

const mira = { username: "mira", permissions: "*" };

module.exports = {
  uiHost: "127.0.0.1",
  flowFile: "flows.json",
  credentialSecret: false,
  adminAuth: {
    type: "credentials",
    users: async (name) => (name == "mira" ? mira : null),
    authenticate: async (name, password) => (name == "mira" && password == "quince-ladder-58" ? mira : null),
  },
  // It installs nothing, and asks no other server for anything.
  externalModules: { palette: { allowInstall: false }, modules: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] } },
  telemetry: { enabled: false, updateNotification: false },
  logging: { console: { level: "warn" } },
};
