#include "cli/views/effort.h"

#include "formats/base/machine.h"

namespace parts::cli {

double Effort::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

void Effort::add_to(JsonWriter& json) const {
    json.field("seconds", seconds()).field("peak_memory_bytes", peak_memory_bytes());
}

} // namespace parts::cli
