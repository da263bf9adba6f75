#include "io/output/csv_result.hpp"

#include "io/output/text_output.hpp"

namespace valuerank::io {

void write_csv_result(const std::string& path, const Partition& partition, const StateIds& ids,
                      std::span<const Column> columns, const std::function<void()>& when_written) {
  std::string header = "state";
  for (const Column& column : columns) header += ',' + column.name;
  PendingFile file(partition.communicator(), path);
  write_text(partition.communicator(), file, header, [&](TextPart& text) {
    for (Index i = 0; i < partition.owned(); ++i) {
      text.put_cell(ids, i);
      const auto put = [&]<class Values>(const Values& values) {
        if constexpr (std::is_pointer_v<Values>) {
          text.put_cell(*values, i);
        } else {
          text.put(values[i]);
        }
      };
      for (const Column& column : columns) {
        text.put(',');
        std::visit(put, column.values);
      }
      text.line();
    }
  });
  if (when_written) when_written();
  file.commit();
}

}  // namespace valuerank::io
