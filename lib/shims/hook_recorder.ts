// Records each run of a command hook, for agents that do not report its command and its output.
import { dirname, join } from "node:path";
import { OWN_HOOK_FILE } from "../agents/hook/hook_command.ts";
import type { HookProcess } from "../agents/report.ts";
import { isJsonObject } from "../json/json_object.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { tryStat } from "../platform/files.ts";
import { tryReadDirectory } from "../platform/paths.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { readAgentFile } from "../workspace/agent_files.ts";
import { createLogCommand, type ShimPaths } from "./scripts.ts";

/** Set in the outermost shell of a hook, so that the shells that it starts are not recorded as hooks. */
const HOOK_SHELL_VARIABLE = "UNDERSTUDY_HOOK_SHELL";
const MAX_STREAM_BYTES = 8 << 20;

/**
 * Starts the hook's shell again as its child, relays the three streams and signals, and ends as the child does.
 *
 * It is Perl because Node gives a hook sockets, on which opening `/dev/stdin` or `/dev/stderr` fails, and a shell can create
 * only pipes. It loads no module, and so starts in 1 ms. The numeric constants are AF_UNIX, SOCK_STREAM, EINTR and WNOHANG.
 */
export const HOOK_RECORDER_SCRIPT = String.raw`
my ($directory, $shell, $name, $command) = @ARGV;
delete $ENV{PERL_BADLANG};
mkdir $directory;
my $prefix = "$directory/$$-" . int rand 1e9;
sub save {
  open my $file, ">>:raw", "$prefix.$_[0]" or die "understudy: cannot write $prefix.$_[0]: $!\n";
  syswrite $file, $_[1] if -s $file < ${MAX_STREAM_BYTES};
  close $file;
}
save "command", $command;

my @names = qw(stdin stdout stderr);
my @outer = (\*STDIN, \*STDOUT, \*STDERR);
my (@near, @far);
for (0 .. 2) {
  my ($reader, $writer);
  (-S $outer[$_] ? socketpair $reader, $writer, 1, 1, 0 : pipe $reader, $writer) or die "understudy: $!\n";
  ($near[$_], $far[$_]) = $_ ? ($reader, $writer) : ($writer, $reader);
  binmode $_ for $outer[$_], $reader, $writer;
}
# The whole event is saved first, since the hook may exit without reading it.
my $event = "";
1 while select(my $ready = "\1", undef, undef, 0.2) > 0 && sysread STDIN, $event, 65536, length $event;
save "stdin", $event;
my $hook = fork // die "understudy: $!\n";
if (!$hook) {
  open STDIN, "<&", $far[0]; open STDOUT, ">&", $far[1]; open STDERR, ">&", $far[2];
  exec { $shell } $name, "-c", $command or die "understudy: cannot start $shell: $!\n";
}
close $_ for @far;
$SIG{PIPE} = "IGNORE";

sub write_all {
  my ($target, $bytes) = @_;
  for (my $offset = 0; $offset < length $bytes;) {
    $offset += syswrite($target, $bytes, 65536, $offset) // ($! == 4 ? 0 : return);
  }
}
# Copies one chunk of a stream. Returns false at its end.
sub relay {
  my ($index, $source, $target) = @_;
  sysread $source, my $chunk, 65536 or return 0;
  save $names[$index], $chunk;
  write_all $target, $chunk;
  return 1;
}

# This process relays stdin. It then passes on a SIGKILL, which the recorder cannot catch.
pipe my $exit_reader, my $exit_writer;
if (!(fork // die "understudy: $!\n")) {
  close $_ for $exit_writer, @outer[1, 2], @near[1, 2];
  write_all $near[0], $event;
  1 while relay 0, $outer[0], $near[0];
  close $near[0];
  kill "KILL", $hook if !sysread $exit_reader, my $byte, 1;
  exit;
}
close $_ for $outer[0], $near[0];
$SIG{$_} = sub { save "signal", $_[0]; kill $_[0], $hook } for qw(TERM INT HUP QUIT);
$SIG{CHLD} = sub {};

my @open = (1, 2);
# Relays the output that arrives within a timeout in seconds. Returns whether there was any.
sub relay_output {
  my $ready = "";
  vec($ready, fileno $near[$_], 1) = 1 for @open;
  return 0 if select($ready, undef, undef, $_[0]) < 1;
  @open = grep { !vec($ready, fileno $near[$_], 1) or relay $_, $near[$_], $outer[$_] or !close $outer[$_] } @open;
  return 1;
}
relay_output 0.05 until waitpid($hook, @open ? 1 : 0) > 0;
my $status = $?;
syswrite $exit_writer, "x";
for (1 .. 64) { @open && relay_output 0 or last }
save "status", $status;
$SIG{$_} = "DEFAULT" for qw(TERM INT HUP QUIT PIPE);
# The hook's background children still have its output open.
if (@open && !(fork // 1)) { relay_output undef while @open; exit }
kill $status & 127, $$ if $status & 127;
exit $status >> 8;
`;

/** Where `HOOK_RECORDER_SCRIPT` is written. */
export function getRecorderPath({ stubs }: ShimPaths): string {
  return join(stubs, "hook-recorder.pl");
}

/**
 * The part of the prelude by which the outermost shell of a user's hook replaces itself with the recorder. Codex starts an
 * MCP server's shell as it does a hook's, but without BASH_ENV.
 */
export function createRecorderEntry(paths: ShimPaths): string {
  const args = [getRecorderPath(paths), getRecordDirectory(paths)].map(shellQuote).join(" ");
  return `_understudy_command=\${BASH_EXECUTION_STRING-\${ZSH_EXECUTION_STRING-}}
    [ -z "\${${HOOK_SHELL_VARIABLE}-}" ] && [ -n "\${BASH_ENV-}" ] || _understudy_command=
    export ${HOOK_SHELL_VARIABLE}=1
    case $_understudy_command in "" | */${OWN_HOOK_FILE}*) ;; *)
      if [ -x /usr/bin/perl ]; then _understudy_perl=/usr/bin/perl; else _understudy_perl=perl; fi
      command -v $_understudy_perl >/dev/null && PERL_BADLANG=0 \\
        exec $_understudy_perl ${args} "\${BASH:-$ZSH_ARGZERO}" "\${ZSH_ARGZERO:-$0}" "$_understudy_command"
      ${createLogCommand(paths, "hook_missing", "perl")}
    esac`;
}

/** The hook processes that have started so far, in order. */
export function readHookProcesses(paths: ShimPaths): HookProcess[] {
  const directory = getRecordDirectory(paths);
  return tryReadDirectory(directory).flatMap(({ name }): HookProcess | [] => {
    if (!name.endsWith(".command")) return [];
    const getName = (part: string): string => name.replace(/command$/, part);
    const readPart = (part: string): string | undefined => readAgentFile(directory, getName(part));
    const getTime = (part: string): number | undefined => tryStat(join(directory, getName(part)))?.mtime?.getTime();
    const input = tryParseJson(readPart("stdin") ?? "");
    if (!isJsonObject(input)) return [];
    const [status, startTime] = [readPart("status"), getTime("command")!];
    return {
      command: readPart("command") ?? "",
      input,
      stdout: readPart("stdout") ?? "",
      stderr: readPart("stderr") ?? "",
      wasKilled: readPart("signal") !== undefined,
      startTime,
      ...status && {
        exitCode: Number(status) & 127 ? 128 + (Number(status) & 127) : Number(status) >> 8,
        durationMs: getTime("status")! - startTime,
      },
    };
  }).sort((a, b) => a.startTime - b.startTime);
}

function getRecordDirectory({ log }: ShimPaths): string {
  return join(dirname(log), "hooks");
}
