// Electron's types come only with Electron, which is no dependency of vpsg.
declare module 'electron';
