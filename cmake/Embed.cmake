# Builds files into the binary, as the table that server/system/embedded.h declares.

# embed_file(NAME PATH): the program will find the file at PATH under NAME.
function(embed_file name path)
    set_property(GLOBAL APPEND PROPERTY EMBEDDED_NAMES "${name}")
    set_property(GLOBAL PROPERTY "EMBEDDED_PATH_${name}" "${path}")
endfunction()

# Writes the table as C source, for the library `embedded`.
# The assembler reads the files, which is fast however large they are.
function(embed_write_table source)
    get_property(names GLOBAL PROPERTY EMBEDDED_NAMES)
    list(SORT names)
    foreach(name IN LISTS names)
        get_property(path GLOBAL PROPERTY "EMBEDDED_PATH_${name}")
        string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
        string(APPEND blobs
            "__asm__(\".pushsection .rodata; ${symbol}: .incbin \\\"${path}\\\"; \"\n"
            "        \"${symbol}_end: .byte 0; .popsection\");\n"
            "extern const char ${symbol}[], ${symbol}_end[];\n")
        string(APPEND rows "    {\"${name}\", ${symbol}, ${symbol}_end},\n")
        list(APPEND paths "${path}")
    endforeach()
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
        "#include \"server/system/embedded.h\"\n@blobs@const Embedded embedded_files[] = {\n@rows@    {0},\n};\n")
    set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${paths}")
    add_library(embedded OBJECT "${source}")
    # A compiler cache sees only the source, and would give back files as they once were.
    set_target_properties(embedded PROPERTIES C_COMPILER_LAUNCHER "")
endfunction()
