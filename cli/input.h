// Questions come as operands or, if there are none, as lines on stdin.
//
// One reader serves two kinds of client. Some pour in a million lines, and want them answered in
// large batches. Others write one line and wait for the answer, and want the least delay. So a
// batch is whatever has arrived, and it is answered before the reader blocks again.
#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace dverg::cli {

// Calls `add` with each question of a batch, then `answer`, until the input ends. Questions have
// no line end, byte order mark or surrounding space, may be empty, and stay valid until `answer`
// returns.
void read_questions(std::span<const std::string_view> operands,
                    const std::function<void(std::string_view question)>& add,
                    const std::function<void()>& answer);

}  // namespace dverg::cli
