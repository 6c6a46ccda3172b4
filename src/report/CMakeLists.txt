pqshake_library(report pqshake_analysis nlohmann_json::nlohmann_json quickjs)

file(GLOB page_files CONFIGURE_DEPENDS html/*.js html/*.css)
pqshake_embed(pqshake_report get_page_files ${page_files} ${vega_directory}/vega.min.js ${vega_directory}/vega-lite.min.js
              ${vega_directory}/vega-licenses.txt)
