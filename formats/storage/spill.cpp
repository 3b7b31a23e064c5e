#include "formats/storage/spill.h"

#include <unistd.h>

namespace parts {

Spill::~Spill() {
    if (tail_)
        unlink(path_.c_str());
}

Spill::Record Spill::add(std::string_view bytes) {
    const std::lock_guard lock(adding_);
    const Record record{head_.size() + (tail_ ? tail_->size() : 0), bytes.size()};
    if (!tail_ && head_.size() + bytes.size() <= memory_bytes_) {
        put_bytes(head_, bytes);
        return record;
    }
    if (!tail_) {
        tail_ = std::make_unique<OutputFile>(path_, true);
        tail_reader_ = std::make_unique<InputFile>(path_);
    }
    tail_->append(bytes);
    return record;
}

void Spill::read(Record record, Bytes& out) const {
    out.clear();
    if (record.offset + record.size <= head_.size())
        out.append(head_.data() + record.offset, record.size);
    else
        tail_reader_->read(record.offset - head_.size(), out.extend(record.size), record.size);
}

} // namespace parts
