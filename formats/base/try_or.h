#pragma once

#include "formats/base/error.h"

namespace parts {

/// For a look ahead at an input that is read in earnest later, where its fault is reported: what `look` gives, or
/// `otherwise` if the input is damaged, unavailable or unknown.
template <class Look, class Result>
Result try_or(Look look, Result otherwise) try {
    return look();
} catch (const Error& error) {
    if (error.kind == ErrorKind::usage || error.kind == ErrorKind::output)
        throw;
    return otherwise;
}

} // namespace parts
