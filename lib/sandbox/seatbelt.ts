import { listAncestors } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { runProcess } from "./run_process.ts";
import type { Sandbox } from "./sandbox.ts";

/** The system's services that ordinary programs need: users and groups, logs, notifications, certificates and watches. */
const SERVICES = [
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.system.logger",
  "com.apple.logd",
  "com.apple.system.notification_center",
  "com.apple.bsd.dirhelper",
  "com.apple.trustd.agent",
  "com.apple.FSEvents",
];
const NETWORK_SERVICES = ["com.apple.SystemConfiguration.configd", "com.apple.SystemConfiguration.DNSConfiguration"];

/** macOS's sandbox. It has no namespaces, so it allows our server's port and no other. */
export const seatbelt: Sandbox = {
  name: "sandbox-exec",
  system: [
    ...["/usr", "/bin", "/sbin", "/etc", "/opt", "/nix/store", "/System/Library", "/System/Volumes/Preboot/Cryptexes"],
    ...["/Library", "/Applications", "/var/db/timezone", "/var/db/dyld", "/var/select"],
  ],
  namespaces: false,

  run(spec, { root, mountTable, network, port }) {
    // Paths are passed as parameters, so that none is parsed as part of the profile.
    const paths: string[] = [];
    const createFilter = (filter: string, path: string): string => `(${filter} (param "P${paths.push(path) - 1}"))`;
    const services = [...SERVICES, ...network ? NETWORK_SERVICES : []];
    const profile = [
      "(version 1) (deny default)",
      "(allow process-exec process-fork sysctl-read file-read-metadata pseudo-tty ipc-posix-sem)",
      "(allow signal process-info* (target same-sandbox))",
      `(allow mach-lookup ${services.map((name) => `(global-name "${name}")`).join(" ")})`,
      '(allow file-read* file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|ptmx|dtracehelper|fd(/.*)?)$"))',
      `(allow file-read-data ${listAncestors(root).map((path) => createFilter("literal", path)).join(" ")})`,
      // Of two matching rules, the later applies.
      ...mountTable.mounts.flatMap(({ path, mode }) => [
        `(${mode === "hidden" ? "deny" : "allow"} file-read-data file-read-xattr ${createFilter("subpath", path)})`,
        `(${mode === "write" ? "allow" : "deny"} file-write* ${createFilter("subpath", path)})`,
        `(allow network-outbound ${createFilter("literal", path)})`,
      ]),
      `(allow network-bind network-inbound network-outbound ${createFilter("subpath", root)})`,
      network
        ? '(allow network-bind network-inbound (local ip)) (allow system-socket) (allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))'
        : `(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:${port}"))`,
    ];
    const parameters = paths.flatMap((path, i) => ["-D", `P${i}=${path}`]);
    return runProcess({ ...spec, command: ["sandbox-exec", ...parameters, "-p", profile.join("\n"), ...spec.command] });
  },

  createHostAccessTest: (port) => `kill -0 ${runtime.pid()} || /bin/bash -c ': <>/dev/tcp/127.0.0.1/${port}'`,

  getRemedy: () => "macOS must have /usr/bin/sandbox-exec on PATH, and cannot start one sandbox inside another",
};
