#pragma once

#include "formats/part/part.h"

namespace parts {

/// What a lost serialization.json most likely said, going by the names of the part's streams. It has no counts, and no
/// columns at all if every stream is in the basic form. Only reading the data whole shows that it is right.
SerializationInfo infer_serialization(const Part& part);

} // namespace parts
