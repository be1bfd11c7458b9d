// The handle that the three files of the C dictionary share.
#pragma once

#include "capi/boundary.h"
#include "dverg/c/dictionary.h"
#include "dverg/dictionary.h"

struct dverg_dictionary {
  dverg::Dictionary types;
};

namespace dverg::capi {

template <typename Handle>
auto& dictionary_of(Handle* dictionary) {
  return required(dictionary, "dictionary").types;
}

// Stores what `work` returns for the dictionary. It does not run if there is nowhere to store it.
template <typename Handle, typename T, typename Work>
dverg_error* answer(Handle* dictionary, T* place, const Work& work) {
  return guarded([&] {
    T& stored = output(place, "the result");
    stored = work(dictionary_of(dictionary));
  });
}

}  // namespace dverg::capi
