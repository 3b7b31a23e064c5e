#include "lib/table/audit.h"

namespace parts {

std::vector<StorageAudit> audit_storage(std::span<const TableSnapshot> tables, bool /*reads_content*/) {
    return std::vector<StorageAudit>(tables.size());
}

} // namespace parts
