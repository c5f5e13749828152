// Takes the user's paths, names, addresses and secrets out of a message that is to be made public.
import { homedir, hostname, userInfo } from 'node:os';
import { basename } from 'node:path';
import { cacheFolder, hubToken } from '../hub/settings.js';

/** Texts to leave out, each with what stands in its place. */
export type PrivateTexts = Map<string, string>;

const ADDRESS_VARIABLES = /^(HF_ENDPOINT|(https?|all|no)_proxy)$/i;
const SECRET_VARIABLES = /^(HF_TOKEN|HUGGING_FACE_HUB_TOKEN)$/;

const URLS = /\b(?!file:)[a-z][a-z\d+.-]*:\/\/\S*[^\s.,;:)]/gi;
const HOSTS = /(?<=\b(?:ENOTFOUND|EAI_AGAIN|ECONN[A-Z]+|ETIMEDOUT|E[A-Z]+UNREACH) |\bDNS:)\S*[^\s.,;)]/g;
const TOKENS = /\bhf_\w+/g;
/** What may come before a path's first separator. */
const PATH_STARTS = [
  /\bfile:/,
  /\b[a-z]:/, // a drive
  /(?<!\w)(?:~|\.{0,2})/, // the root, the home folder, or the dots of a relative path
  /[\w.$-]+(?=\\)/, // any word before a backslash
  /[\w.-]*[a-z](?=\/\D[^:\n]*(?:\/|\.[a-z]))/, // a folder with more folders or a file after it, unlike "I/O"
];
/**
 * A path may hold spaces, commas and brackets, so it is taken to run as far as it could: to the end of the line, or to
 * a colon that ends a clause or comes before a line number.
 */
const PATH_REST = /[\\/](?=\S)(?:[^:\n]|:(?![\s\d]|$))*/;
const PATHS = new RegExp(`(?:${PATH_STARTS.map(({ source }) => source).join('|')})${PATH_REST.source}`, 'gi');
/** Where the last part of a path has one of these endings, the path ends there and the message goes on. */
const KNOWN_FILE = /^.*?\.(?:gguf|json|node|dll|dylib|so(?:\.\d+)*)(?![\w-]|\.\w)/i;
/** Such a name is llama.cpp's, and with the line number after it is the best clue to a crash. */
const SOURCE_FILE = /^[\w-]+\.(?:c|cpp|cu|cuh|h|m)$/;

function withoutPath(text: string): string {
  const lastPart = text.slice(Math.max(text.lastIndexOf('/'), text.lastIndexOf('\\')) + 1);
  if (SOURCE_FILE.test(lastPart) && /ggml|llama/.test(text)) return lastPart;
  const file = KNOWN_FILE.exec(lastPart)?.[0] ?? lastPart;
  return `<path>${lastPart.slice(file.length)}`;
}

/** Whole words only, since a user may be called "al". */
function withoutTexts(message: string, texts: [string, string][]): string {
  const longestFirst = texts.filter(([text]) => text !== '').sort(([a], [b]) => b.length - a.length);
  if (longestFirst.length === 0) return message;
  const choices = longestFirst.map(([text]) => `(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`);
  const pattern = new RegExp(`(?<![\\p{L}\\d<])(?:${choices.join('|')})(?![\\p{L}\\d])`, 'giu');
  return message.replace(pattern, (_, ...groups) => longestFirst[groups.findIndex(Boolean)]?.[1] ?? '');
}

/** Where it cannot tell how far something private reaches, it leaves out too much. */
export function redact(message: string, texts: PrivateTexts): string {
  const hasSeparator = ([text]: [string, string]): boolean => /[\\/]/.test(text);
  // Known paths go first, so that the words after them are kept. Names go last, or they would break up unknown paths.
  const rest = withoutTexts(message, [...texts].filter(hasSeparator))
    .replace(URLS, '<address>')
    .replace(HOSTS, '<address>')
    .replace(PATHS, withoutPath)
    .replace(TOKENS, '<secret>');
  return withoutTexts(rest, [...texts]);
}

/** A container may run as a user who has no entry in the system's list. */
function accountNames(): string[] {
  const { USER = '', USERNAME = '', LOGNAME = '' } = process.env;
  try {
    return [USER, USERNAME, LOGNAME, basename(homedir()), userInfo().username];
  } catch {
    return [USER, USERNAME, LOGNAME];
  }
}

/** This machine's names and cache folder, and the addresses and secrets of its environment. */
export function privateTextsHere(cacheDir?: string): PrivateTexts {
  // The folder's name may hold a colon. What stands for it is a path too, and is left out with whatever follows it.
  const texts: PrivateTexts = new Map([[cacheFolder(cacheDir), '/cache']]);
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (SECRET_VARIABLES.test(name)) texts.set(value.trim(), '<secret>');
    if (!ADDRESS_VARIABLES.test(name)) continue;
    texts.set(value.trim(), '<address>');
    // A message may quote only the host, or the password. A port is left alone, since any number could match it.
    const pieces = value.replace(/^\s*\w+:\/\//, '').split(/[\s/:@?&=#,]+/);
    for (const piece of pieces.filter((each) => !/^\d{0,5}$/.test(each))) texts.set(piece, '<address>');
  }
  texts.set(hubToken() ?? '', '<secret>');
  const host = hostname();
  for (const name of [host, host.replace(/\..*/, '')]) texts.set(name, '<host>');
  for (const name of accountNames()) texts.set(name, '<user>');
  return texts;
}
