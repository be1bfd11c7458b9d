// What the system would otherwise answer by killing the process, or by garbling a file.
#pragma once

namespace dverg::cli {

// Turns a mapped file that is cut short, a limit on file size and a closed standard stream into
// errors.
void prepare_for_mishaps();

// Work on a running program goes on after a mapped file was cut short, so that it can end in good
// order. It reads zeros there, so this throws `Error` from then on.
void check_inputs_are_whole();

}  // namespace dverg::cli
