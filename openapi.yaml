openapi: 3.0.3
info:
  title: sinterd
  version: 0.2.0
  description: |
    Optimizes and compiles MLIR, computes products and expressions of sparse tensors, and runs graphblas programs.

    A parameter may come in the query, as a form field, or as a member of a JSON body; this document lists each in the
    query. An unknown one is a 400. The reply mirrors the request: a file gets a file and JSON gets JSON, unless
    `format` or `Accept` says otherwise. Requests may have `Content-Encoding: gzip`, and replies honour
    `Accept-Encoding: gzip`. docs/reference/http.md is the manual.
servers:
  - url: http://localhost:8080
security:
  - token: []
  - {}

paths:
  /optimize:
    post:
      operationId: optimize
      summary: Run passes on IR
      parameters:
        - {name: passes, in: query, description: "Passes, with commas between. Empty for none. A toolchain's default is `canonicalize,cse`.", schema: {type: string, default: "graphblas-structuralize,graphblas-optimize,canonicalize,cse"}}
        - {name: pipeline, in: query, description: "Instead of `passes`, a pipeline such as `builtin.module(func.func(cse))`.", schema: {type: string}}
        - {name: engine, in: query, description: "What does the work: `auto`, `sinter`, `mlir-opt`, or a name that `--toolchain` gave.", schema: {type: string, default: auto}}
        - {name: flag, in: query, description: "The toolchain's other flags, in order, such as `--emit-bytecode`.", schema: {type: array, items: {type: string}}}
        - {name: syntax, in: query, description: "The syntax to print. `auto` is `2022` when the input has a `dimLevelType` encoding.", schema: {type: string, enum: [auto, current, "2022"], default: auto}}
        - {name: terse, in: query, description: "Name the usual encodings #CSR64, #CSC64 and #CV64.", schema: {type: boolean}}
        - {name: validate, in: query, description: "Run each function before and after the passes, and compare.", schema: {type: boolean}}
        - {name: allow_unregistered_dialect, in: query, description: "Pass other dialects' ops, types and attributes through.", schema: {type: boolean}}
        - {name: split_input_file, in: query, description: "Treat each part between markers as a module of its own.", schema: {type: boolean}}
        - {name: input_split_marker, in: query, description: "What splits the input.", schema: {type: string, default: "// -----"}}
        - {name: output_split_marker, in: query, description: "What joins the output.", schema: {type: string, default: "// -----"}}
        - {name: verify_diagnostics, in: query, description: "Hold diagnostics to the input's `expected-error` lines.", schema: {type: boolean}}
        - {name: verify_only_expected, in: query, description: "With that, allow diagnostics that no line expects.", schema: {type: boolean}}
        - {name: verify_each, in: query, description: "Verify after every pass, and not only the last.", schema: {type: boolean, default: true}}
        - {name: print_op_generic, in: query, description: "Print every op in generic form.", schema: {type: boolean}}
        - {name: print_debuginfo, in: query, description: "Print locations.", schema: {type: boolean}}
        - {name: print_local_scope, in: query, description: "Print no aliases.", schema: {type: boolean}}
        - {name: elide_elements_if_larger, in: query, description: "Leave out constants of more elements than this.", schema: {type: integer, minimum: -1}}
        - {name: print_hex_if_larger, in: query, description: "Print constants of more elements than this in hexadecimal; -1 for none.", schema: {type: integer, minimum: -1, default: 100}}
        - {name: print_ir_module_scope, in: query, description: "Put the whole module in `log`, not just the op of the pass.", schema: {type: boolean}}
        - {name: print_ir_before_all, in: query, description: "Put the IR before each pass in `log`.", schema: {type: boolean}}
        - {name: print_ir_after_all, in: query, description: "Put the IR after each pass in `log`.", schema: {type: boolean}}
        - {name: print_ir_before, in: query, description: "Put the IR before these passes in `log`.", schema: {type: string}}
        - {name: print_ir_after, in: query, description: "Put the IR after these passes in `log`.", schema: {type: string}}
        - {name: timing, in: query, description: "Put the time of each phase and pass in `log`. Such a reply is not cached.", schema: {type: boolean}}
        - {name: format, in: query, description: "The kind of reply. A `transcript` is what sinter-opt would print, and has status 200 even for bad IR.", schema: {type: string, enum: [text, json, transcript]}}
        - {name: run, in: query, description: "After the passes, run this function; its output and results take the place of the IR.", schema: {type: string}}
        - $ref: "#/components/parameters/filename"
        - $ref: "#/components/parameters/Cache-Control"
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        content:
          "*/*": {schema: {type: string, description: The IR itself.}}
          multipart/form-data: {schema: {type: object, required: [ir], properties: {ir: {type: string, format: binary}}}}
          application/json: {schema: {type: object, required: [ir], properties: {ir: {type: string}}}}
      responses:
        "200":
          description: The optimized IR.
          headers: &computed
            Cache-Status: {$ref: "#/components/headers/Cache-Status"}
            ETag: {$ref: "#/components/headers/ETag"}
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            Sinter-Engine: {$ref: "#/components/headers/Sinter-Engine"}
            Sinter-Note: {$ref: "#/components/headers/Sinter-Note"}
            X-Request-Id: {$ref: "#/components/headers/X-Request-Id"}
          content:
            text/plain: {schema: {type: string}}
            application/json: {schema: {$ref: "#/components/schemas/Optimized"}}
            application/octet-stream: {schema: {type: string, format: binary, description: MLIR bytecode.}}
            application/vnd.sinter.transcript: {schema: {type: string, format: binary, description: "A line with the exit status and the lengths in bytes of the log, the output and the diagnostics; then those three."}}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "501": {$ref: "#/components/responses/Unsupported"}
        "502": {$ref: "#/components/responses/Crashed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Other"}

  /multiply:
    post:
      operationId: multiply
      summary: Multiply two sparse matrices, with later steps fused in
      description: |
        `a`, `b` and `mask` are each a file or a stored tensor's name or id. The read options of `POST /tensors` apply to a file
        when its name is put in front, as in `a.index_base=0`.
      parameters:
        - {name: semiring, in: query, description: "Any of the dialect's, as ADD_MULTIPLY.", schema: {type: string, default: plus_times}}
        - {name: transpose_a, in: query, description: "Use the transpose of `a`.", schema: {type: boolean}}
        - {name: transpose_b, in: query, description: "Use the transpose of `b`.", schema: {type: boolean}}
        - {name: mask_complement, in: query, description: "Keep the positions that the mask lacks.", schema: {type: boolean}}
        - name: then
          in: query
          description: |
            Steps in order, with commas between: `apply:min:2.5`, `apply:abs`, `select:gt:0`, `select:triu`, `top:10`,
            and last `reduce:plus`, `reduce_rows:max` or `reduce_columns:plus`.
          schema: {type: string}
        - {name: type, in: query, description: "The type to compute in. By default the narrowest of i64, f64 and c128 that holds the operands and constants, or f32 if both operands are.", schema: {$ref: "#/components/schemas/ValueType"}}
        - {name: overflow, in: query, description: "`exact` refuses an integer that its type cannot hold; `wrap` lets it wrap around.", schema: {type: string, enum: [exact, wrap], default: exact}}
        - {name: format, in: query, description: "The result's format; by default that of `a`. `tensor` stores it. A scalar is JSON, except as `npy`.", schema: {$ref: "#/components/schemas/ResultFormat"}}
        - {name: explain, in: query, description: "Compute nothing; give the plan and estimates.", schema: {type: boolean}}
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/replace"
        - $ref: "#/components/parameters/Cache-Control"
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              required: [a]
              properties:
                a: {type: string, format: binary}
                b: {type: string, format: binary, description: "By default, `a`."}
                mask: {type: string, format: binary}
          application/json:
            schema:
              type: object
              required: [a]
              properties:
                a: {$ref: "#/components/schemas/Operand"}
                b: {$ref: "#/components/schemas/Operand"}
                mask: {$ref: "#/components/schemas/Operand"}
          application/octet-stream: {schema: {type: string, format: binary, description: "The file `a`."}}
      responses:
        "200":
          description: The result.
          headers: *computed
          content:
            text/plain: {schema: {type: string, description: Matrix Market or FROSTT.}}
            application/zip: {schema: {type: string, format: binary, description: "scipy's .npz."}}
            text/csv: {schema: {type: string}}
            application/x-npy: {schema: {type: string, format: binary}}
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Matrix"
                  - $ref: "#/components/schemas/Scalar"
                  - $ref: "#/components/schemas/Tensor"
                  - $ref: "#/components/schemas/Explanation"
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        "507": {$ref: "#/components/responses/DiskFull"}
        default: {$ref: "#/components/responses/Other"}

  /evaluate:
    post:
      operationId: evaluate
      summary: Compute an expression, fused
      description: |
        Each name in the expression is a parameter of its own, shown here as `NAME`: a file, a stored tensor's name or id, or a
        number. The read options of `POST /tensors` apply to a file when its name is put in front, as in `A.header=true`.
      parameters:
        - {name: format, in: query, description: "The result's format; by default `csv` if it has labels, and otherwise that of the first file by name. `tensor` stores it. A number is JSON, except as `npy`.", schema: {$ref: "#/components/schemas/ResultFormat"}}
        - {name: explain, in: query, description: "Compute nothing; give the plan and estimates.", schema: {type: boolean}}
        - {name: fuse, in: query, description: "If false, each part is computed as written and held whole. The result is the same.", schema: {type: boolean, default: true}}
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/replace"
        - $ref: "#/components/parameters/Cache-Control"
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              required: [expression]
              properties:
                expression: {type: string, example: "top(A @ A.T, 10)"}
                NAME: {type: string, format: binary}
              additionalProperties: {type: string, format: binary}
          application/json:
            schema:
              type: object
              required: [expression]
              properties:
                expression: {type: string}
              additionalProperties: {anyOf: [{$ref: "#/components/schemas/Operand"}, {type: number}, {type: boolean}, {type: string}]}
          text/plain: {schema: {type: string, description: The expression itself.}}
      responses:
        "200":
          description: The result.
          headers: *computed
          content:
            text/plain: {schema: {type: string, description: Matrix Market or FROSTT.}}
            application/zip: {schema: {type: string, format: binary, description: "scipy's .npz."}}
            text/csv: {schema: {type: string}}
            application/x-npy: {schema: {type: string, format: binary}}
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Matrix"
                  - $ref: "#/components/schemas/Scalar"
                  - $ref: "#/components/schemas/Tensor"
                  - $ref: "#/components/schemas/Explanation"
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        "507": {$ref: "#/components/responses/DiskFull"}
        default: {$ref: "#/components/responses/Other"}

  /run:
    post:
      operationId: run
      summary: Run a graphblas program
      description: |
        `arg0` to `arg63` are each a file, a stored tensor's name or id or a scalar. A file takes read options, as in
        `arg0.type=f64`. Tensor results are stored, all or none, unless `format` asks for a lone one as a file.
      parameters:
        - {name: entry, in: query, description: "The function to run; by default `main`, or the only public one.", schema: {type: string}}
        - {name: passes, in: query, description: "Passes to run first. Empty for none.", schema: {type: string, default: "graphblas-structuralize,graphblas-optimize,graphblas-fuse"}}
        - {name: format, in: query, description: "Gives a lone tensor result as a file.", schema: {$ref: "#/components/schemas/ResultFormat"}}
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/replace"
        - $ref: "#/components/parameters/filename"
        - $ref: "#/components/parameters/Cache-Control"
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              required: [program]
              properties:
                program: {type: string, format: binary}
                arg0: {type: string, format: binary}
          application/json:
            schema:
              type: object
              required: [program]
              properties:
                program: {type: string}
                arg0: {anyOf: [{$ref: "#/components/schemas/Operand"}, {type: number}, {type: boolean}, {type: string}]}
          "*/*": {schema: {type: string, description: The program itself.}}
      responses:
        "200":
          description: The results, or a lone tensor's file.
          headers: *computed
          content:
            application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Results"}, {$ref: "#/components/schemas/Matrix"}]}}
            text/plain: {schema: {type: string}}
            application/zip: {schema: {type: string, format: binary}}
            text/csv: {schema: {type: string}}
            application/x-npy: {schema: {type: string, format: binary}}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        "507": {$ref: "#/components/responses/DiskFull"}
        default: {$ref: "#/components/responses/Other"}

  /compile:
    post:
      operationId: compile
      summary: Compile IR or an expression to an object file
      description: |
        Give `ir`, or else `expression` with `NAME.type`, `NAME.layout` or `NAME.shape` for each name in it, as in `A.layout=csr`.
        The object needs only libc and libm, and with `parallel=openmp` an OpenMP runtime. The daemon never runs it.
      parameters:
        - {name: passes, in: query, description: "Passes to run first, if not those that fuse. Empty for none.", schema: {type: string}}
        - {name: emit, in: query, description: "An object file, its LLVM IR, or the C declarations of its functions.", schema: {type: string, enum: [object, llvm-ir, header], default: object}}
        - {name: cpu, in: query, description: "An LLVM CPU name, as `x86-64-v3`; by default the portable baseline.", schema: {type: string}}
        - {name: parallel, in: query, description: "How rows are shared among threads.", schema: {type: string, enum: [none, openmp], default: none}}
        - {name: entry, in: query, description: "What an expression's function is called.", schema: {type: string, default: evaluate}}
        - {name: NAME.type, in: query, description: "The elements of a name in the expression.", schema: {type: string, enum: [f64, f32, i64, i32, i8, c128], default: f64}}
        - {name: NAME.layout, in: query, description: "How it is stored.", schema: {type: string, enum: [csr, csc, vector, dense, dense_vector], default: csr}}
        - {name: NAME.shape, in: query, description: "Its sizes, as `100,20`, if they are fixed; for every name or for none.", schema: {type: string}}
        - $ref: "#/components/parameters/filename"
        - $ref: "#/components/parameters/Cache-Control"
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                ir: {type: string, format: binary}
                expression: {type: string}
          application/json:
            schema:
              type: object
              properties:
                ir: {type: string}
                expression: {type: string}
          "*/*": {schema: {type: string, description: The IR itself.}}
      responses:
        "200":
          description: The object file, or the text.
          headers: *computed
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
            text/plain: {schema: {type: string}}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "501": {$ref: "#/components/responses/Unsupported"}
        "502": {$ref: "#/components/responses/Crashed"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        default: {$ref: "#/components/responses/Other"}

  /tensors:
    post:
      operationId: storeTensor
      summary: Store a tensor
      parameters:
        - {name: format, in: query, description: "The file's format, where its content does not tell.", schema: {$ref: "#/components/schemas/FileFormat"}}
        - {name: type, in: query, description: "The type to read values as, or `pattern` to drop them.", schema: {type: string}}
        - {name: shape, in: query, description: "The sizes, as in `3,4`.", schema: {type: string}}
        - {name: index_base, in: query, description: "The first index in the file.", schema: {type: integer, enum: [0, 1]}}
        - {name: duplicates, in: query, description: "What to do with a position that is listed twice; by default, sum.", schema: {type: string}}
        - {name: member, in: query, description: "Which file of an archive to read.", schema: {type: string}}
        - {name: zeros, in: query, description: "`drop` removes the entries whose value is 0, after duplicates are merged.", schema: {type: string, enum: [keep, drop], default: keep}}
        - {name: permute, in: query, description: "`2,0,1` sends the file's first dimension to position 2.", schema: {type: string}}
        - {name: header, in: query, description: "Whether a table's first row names its columns.", schema: {type: boolean}}
        - {name: columns, in: query, description: "A table's columns `FROM,TO` or `FROM,TO,VALUE`, by name or by number from 1.", schema: {type: string}}
        - {name: labels, in: query, description: "Makes a table's ids labels, even if they are whole numbers.", schema: {type: boolean}}
        - {name: symmetric, in: query, description: "Takes each edge of a table both ways.", schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/replace"
        - {name: filename, in: query, description: "The file's name, if the request does not carry it. Its suffix may tell the format.", schema: {type: string}}
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/Sinter-Version"
      requestBody:
        required: true
        content:
          "*/*": {schema: {type: string, format: binary, description: The file itself.}}
          multipart/form-data: {schema: {type: object, required: [file], properties: {file: {type: string, format: binary}}}}
          application/json: {schema: {$ref: "#/components/schemas/Matrix"}}
      responses:
        "201":
          description: It is on disk. The same content always has the same id.
          headers:
            Location: {$ref: "#/components/headers/Location"}
            Sinter-Note: {$ref: "#/components/headers/Sinter-Note"}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Tensor"}}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/Timeout"}
        "507": {$ref: "#/components/responses/DiskFull"}
        default: {$ref: "#/components/responses/Other"}
    get:
      operationId: listTensors
      summary: List stored tensors, one for each name in the caller's sight
      parameters:
        - {name: search, in: query, description: "Only those with this in their name, or their uploaded file's. ASCII letters match in either case.", schema: {type: string}}
        - {name: sort, in: query, description: "The order.", schema: {type: string, enum: [id, name, created, entries, bytes], default: id}}
        - {name: descending, in: query, description: "Largest or newest first.", schema: {type: boolean}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: One page.
          content:
            application/json: {schema: {$ref: "#/components/schemas/TensorPage"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}
    patch:
      operationId: handOver
      summary: For an admin, hand all of one owner's tensors and jobs to another
      parameters:
        - {name: owner, in: query, description: "Whose they are.", schema: {type: string}}
        - {name: to, in: query, description: "Who gets them.", schema: {type: string}}
      responses:
        "200":
          description: How many were handed over.
          content:
            application/json: {schema: {$ref: "#/components/schemas/HandedOver"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Other"}

  /tensors/{name}:
    parameters:
      - $ref: "#/components/parameters/tensor"
    get:
      operationId: getTensor
      summary: Describe or download a stored tensor
      parameters:
        - {name: format, in: query, description: "Download it in this format.", schema: {$ref: "#/components/schemas/FileFormat"}}
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: Its description, or its file.
          content:
            application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Tensor"}, {$ref: "#/components/schemas/Matrix"}]}}
            text/plain: {schema: {type: string}}
            application/zip: {schema: {type: string, format: binary}}
            text/csv: {schema: {type: string}}
            application/x-npy: {schema: {type: string, format: binary}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
    patch:
      operationId: renameTensor
      summary: Rename a stored tensor, or hand it to another owner
      parameters:
        - {name: name, in: query, description: "The new name.", schema: {type: string}}
        - {name: to, in: query, description: "For an admin, the new owner.", schema: {type: string}}
        - $ref: "#/components/parameters/replace"
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: Its description.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Listed"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      operationId: deleteTensor
      summary: Remove a name, and the content with its last name
      description: Work that has begun to read it is not harmed.
      parameters:
        - {name: all, in: query, description: "Given an id, remove all the caller's names for it.", schema: {type: boolean}}
        - $ref: "#/components/parameters/owner"
      responses:
        "204": {description: It is gone.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Other"}

  /tensors/{name}/entries:
    parameters:
      - $ref: "#/components/parameters/tensor"
    get:
      operationId: listEntries
      summary: A page of a stored tensor's entries, in order of their coordinates
      parameters:
        - {name: limit, in: query, description: "The most to give.", schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: One page.
          content:
            application/json: {schema: {$ref: "#/components/schemas/EntryPage"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}

  /tensors/{name}/labels:
    parameters:
      - $ref: "#/components/parameters/tensor"
    get:
      operationId: listLabels
      summary: The labels of a stored tensor's axes
      parameters:
        - {name: limit, in: query, description: "The most to give of each axis; by default, all.", schema: {type: integer, minimum: 1}}
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: The labels.
          content:
            application/json: {schema: {$ref: "#/components/schemas/LabelPage"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}

  /tensors/{name}/spy.svg:
    parameters:
      - $ref: "#/components/parameters/tensor"
    get:
      operationId: drawTensor
      summary: Draw where a stored tensor's entries lie
      parameters:
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: The picture.
          content:
            image/svg+xml: {schema: {type: string}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}

  /jobs:
    get:
      operationId: listJobs
      summary: List the jobs in the caller's sight, newest first
      parameters:
        - {name: state, in: query, description: "Only those in this state.", schema: {type: string, enum: [queued, running, done, failed, cancelled]}}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/owner"
      responses:
        "200":
          description: One page.
          content:
            application/json: {schema: {$ref: "#/components/schemas/JobPage"}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getJob
      summary: A job's state and progress
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Other"}
    delete:
      operationId: deleteJob
      summary: Cancel a job that is under way, or remove one that is over
      description: A job that has begun to store its result runs on, so one that is `cancelled` has stored nothing.
      parameters:
        - {name: keep, in: query, description: "Only cancel: a job that is over stays, and is described.", schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "204": {description: The job and its result are gone.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Other"}

  /jobs/{id}/result:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getJobResult
      summary: The reply that the job's request would have had, errors included
      responses:
        "2XX":
          description: The result.
          content:
            "*/*": {schema: {}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: The job is queued or running.
          content: &problem
            application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        "410": {description: The job was cancelled., content: *problem}
        default: {description: The failure of the job's request., content: *problem}

  /healthz:
    get:
      operationId: checkHealth
      summary: Whether the daemon is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}

  /readyz:
    get:
      operationId: checkReadiness
      summary: Whether the daemon takes new work
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      responses:
        "200":
          description: The text format, version 0.0.4.
          content:
            text/plain: {schema: {type: string}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /version:
    get:
      operationId: getVersion
      summary: What this build is
      parameters:
        - {name: routes, in: query, description: "Also list its routes and their parameters.", schema: {type: boolean}}
      responses:
        "200":
          description: The version.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Version"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /passes:
    get:
      operationId: listPasses
      summary: The passes and dialects of this build
      responses:
        "200":
          description: The lists.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Passes"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /functions:
    get:
      operationId: listFunctions
      summary: The functions of the expression language
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [functions]
                properties:
                  functions:
                    type: array
                    items:
                      type: object
                      required: [name, parameters, summary]
                      properties:
                        name: {type: string}
                        parameters: {type: string, description: "As Python writes them: `a, axis=None, keepdims=False`."}
                        summary: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This document
      responses:
        "200":
          description: This document.
          content:
            application/yaml: {schema: {type: string}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

  /:
    get:
      operationId: getPage
      summary: The web page
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html: {schema: {type: string}}

  /web/{name}:
    get:
      operationId: getPageFile
      summary: One of the web page's files
      security: []
      parameters:
        - {name: name, in: path, required: true, description: "The file's name.", schema: {type: string}}
      responses:
        "200":
          description: The file.
          content:
            "*/*": {schema: {}}
        "404": {$ref: "#/components/responses/NotFound"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "Needed when the daemon has `--token-file`."}

  parameters:
    id: {name: id, in: path, required: true, description: "The id that the daemon gave.", schema: {type: string}}
    tensor: {name: name, in: path, required: true, description: "A stored tensor's name or id.", schema: {type: string}}
    name: {name: name, in: query, description: "Store it under this name. A program with several tensor results takes as many, with commas between.", schema: {type: string}}
    replace: {name: replace, in: query, description: "Take the name even if other content has it.", schema: {type: boolean}}
    owner: {name: owner, in: query, description: "For an admin, the owner to act for.", schema: {type: string}}
    limit: {name: limit, in: query, description: "The most to give.", schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: "The `next` of the page before.", schema: {type: string}}
    offset: {name: offset, in: query, description: "How many to skip.", schema: {type: integer, minimum: 0, default: 0}}
    filename: {name: filename, in: query, description: "What diagnostics and locations call the IR.", schema: {type: string}}
    Cache-Control: {name: Cache-Control, in: header, description: "`no-store` neither reads nor writes the result cache; `no-cache` recomputes and writes.", schema: {type: string}}
    Prefer: {name: Prefer, in: header, description: "`respond-async` makes the request a job.", schema: {type: string}}
    Sinter-Version: {name: Sinter-Version, in: header, description: "Any other version of the daemon answers 412.", schema: {type: string}}

  headers:
    Cache-Status: {required: true, description: "RFC 9211. `collapsed` means that an equal request in flight did the work.", schema: {type: string, enum: [sinterd; hit, sinterd; fwd=miss, sinterd; fwd=miss; collapsed]}}
    ETag: {required: true, description: "Follows from the build, the parameters and the inputs.", schema: {type: string}}
    Server-Timing: {required: true, description: "`read`, `optimize` and `compute`, in milliseconds. A result that streams while it is computed has no `compute`.", schema: {type: string}}
    Sinter-Engine: {description: "The name and version of the engine, where there is a choice of them.", schema: {type: string}}
    Sinter-Note: {description: "One for each remark on an input, and one with the start of what a program printed, if the reply has no place for it.", schema: {type: string}}
    X-Request-Id: {required: true, description: "The request's own, or a new one; it is in the log line.", schema: {type: string}}
    Location: {required: true, description: "The path of what was made.", schema: {type: string}}

  responses:
    Accepted:
      description: "With `Prefer: respond-async`, the job that will do it."
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json: {schema: {$ref: "#/components/schemas/Job"}}
    Job:
      description: The job.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Job"}}
    Healthy:
      description: It is.
      content:
        application/json: {schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}}
    Malformed: {description: "The request is malformed, or has an unknown parameter, pass or step.", content: *problem}
    Unauthorized: {description: The token is missing or not accepted., content: *problem}
    Forbidden: {description: "The Origin or Host is not the daemon's, or only an admin may do this.", content: *problem}
    NotFound: {description: "There is no such tensor, job or file.", content: *problem}
    Conflict: {description: "The name is in use for other content, or the id has several names.", content: *problem}
    TooLarge: {description: "A limit was met; the detail names it and its flag.", content: *problem}
    Invalid: {description: "Bad IR, a bad matrix or expression, shapes or integers that do not fit, or a program that failed.", content: *problem}
    Unavailable:
      description: The daemon is full or draining.
      headers:
        Retry-After: {required: true, description: Seconds to wait., schema: {type: string}}
      content: *problem
    Unsupported: {description: "An unknown dialect, or what only an absent or unchosen engine knows.", content: *problem}
    Crashed: {description: "The toolchain crashed; the detail has its message.", content: *problem}
    Timeout: {description: "The work ran past `--timeout`.", content: *problem}
    DiskFull: {description: "The disk is full, or a quota on it is.", content: *problem}
    Other: {description: "412 for another `Sinter-Version`, 415 for an unknown `Content-Encoding`, 500 for damaged data or a failed disk, and the statuses that other routes list.", content: *problem}

  schemas:
    ValueType: {type: string, enum: [i8, i32, i64, u64, f32, f64, c128]}
    FileFormat: {type: string, enum: [mtx, tns, tns-plain, npz, json, csv, npy, numpy]}
    ResultFormat: {type: string, enum: [mtx, tns, tns-plain, npz, json, csv, npy, numpy, tensor]}
    Shape: {type: array, items: {type: integer, format: int64}}
    Notes: {type: array, description: Remarks on the inputs., items: {type: string}}
    TensorId: {type: string, pattern: "^[0-9a-f]{64}$"}
    TensorName: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_.-]{0,127}$", description: "Never an id, a number, `true` or `false`."}
    Owner: {type: string, description: "A label of the token file, `token-` and 16 digits for a token with none, or `_shared`."}
    Date: {type: string, format: date-time}
    Origin:
      description: The request that stored a tensor. Empty if that is not known.
      type: object
      additionalProperties: false
      properties:
        route: {type: string}
        file: {type: string, description: The uploaded file's name.}
        operands: {type: object, description: The ids of the stored operands., additionalProperties: {$ref: "#/components/schemas/TensorId"}}
        files: {type: object, description: The file names of the other inputs., additionalProperties: {type: string}}
        parameters: {type: object, additionalProperties: {type: string}}
        shortened: {type: boolean, description: "A value over 2 KiB was cut, or some were left out to stay within 8 KiB."}
    Operand: {anyOf: [{$ref: "#/components/schemas/TensorId"}, {$ref: "#/components/schemas/TensorName"}, {$ref: "#/components/schemas/Matrix"}]}
    Number:
      description: An integer has all its digits.
      oneOf: [{type: number}, {type: string, enum: [inf, -inf, nan]}]
    Diagnostics:
      type: array
      items:
        type: object
        required: [severity, message, rendered]
        additionalProperties: false
        properties:
          severity: {type: string, enum: [error, warning, remark, note]}
          file: {type: string, description: "For a matrix, the operand's name."}
          line: {type: integer}
          column: {type: integer}
          message: {type: string}
          rendered: {type: string, description: "As a compiler prints it, with the source line and a caret."}
    Problem:
      description: RFC 9457.
      type: object
      required: [type, title, status, detail]
      additionalProperties: false
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, minLength: 1}
        diagnostics: {$ref: "#/components/schemas/Diagnostics"}
        ir: {type: string, description: "Of a split input, the parts that succeeded."}
        log: {type: string}
        output: {type: string, description: The last 64 KiB that a failed program printed.}
    Optimized:
      type: object
      required: [ir, diagnostics]
      additionalProperties: false
      properties:
        ir: {type: string}
        log: {type: string, description: "IR dumps and timings, if any were asked for."}
        diagnostics: {$ref: "#/components/schemas/Diagnostics"}
        statistics:
          description: From the engine `sinter` only.
          type: object
          properties:
            operations_before: {type: integer}
            operations_after: {type: integer}
    Matrix:
      description: The JSON form of a tensor; see docs/reference/formats.md.
      type: object
      required: [shape, data]
      properties:
        shape: {$ref: "#/components/schemas/Shape"}
        type: {$ref: "#/components/schemas/ValueType"}
        data: {type: array, description: "Each entry's coordinates, then its value.", items: {type: array, items: {}}}
        output: {type: string, description: "What the program printed, if this is the result of one that printed."}
        notes: {$ref: "#/components/schemas/Notes"}
        remarks: {$ref: "#/components/schemas/Diagnostics"}
    Scalar:
      type: object
      required: [value, type]
      additionalProperties: false
      properties:
        value:
          oneOf:
            - $ref: "#/components/schemas/Number"
            - {type: boolean}
            - {type: array, description: A complex number's two parts., minItems: 2, maxItems: 2, items: {$ref: "#/components/schemas/Number"}}
        type: {type: string}
        notes: {$ref: "#/components/schemas/Notes"}
        remarks: {$ref: "#/components/schemas/Diagnostics"}
    Tensor:
      description: A stored tensor. It has `name`, `owner`, `created` and `origin` if the caller sees one of its names.
      type: object
      required: [id, shape, entries, type, bytes, notes]
      additionalProperties: false
      properties:
        id: {$ref: "#/components/schemas/TensorId"}
        name: {$ref: "#/components/schemas/TensorName"}
        owner: {$ref: "#/components/schemas/Owner"}
        created: {$ref: "#/components/schemas/Date"}
        origin: {$ref: "#/components/schemas/Origin"}
        dense: {type: boolean, description: It is a dense array.}
        labelled: {type: array, description: "The axes that have labels, from 0.", items: {type: integer}}
        shape: {$ref: "#/components/schemas/Shape"}
        entries: {type: integer, format: int64}
        type: {$ref: "#/components/schemas/ValueType"}
        bytes: {type: integer, format: int64, description: Its size on disk.}
        notes: {$ref: "#/components/schemas/Notes"}
        remarks: {$ref: "#/components/schemas/Diagnostics"}
    Listed:
      oneOf:
        - $ref: "#/components/schemas/Tensor"
        - type: object
          description: A name whose file is damaged or missing.
          required: [id, name, owner, created, origin, damaged]
          properties: {id: {$ref: "#/components/schemas/TensorId"}, damaged: {type: boolean}}
    TensorPage:
      type: object
      required: [tensors, owner, total]
      additionalProperties: false
      properties:
        tensors: {type: array, items: {$ref: "#/components/schemas/Listed"}}
        owner: {$ref: "#/components/schemas/Owner"}
        total:
          description: Of all the pages, and whatever the search. Each owner's content counts once in `bytes`.
          type: object
          required: [tensors, bytes]
          properties: {tensors: {type: integer, format: int64}, bytes: {type: integer, format: int64}}
        next: {type: string, description: "If there are more, the `after` of the next page."}
    EntryPage:
      type: object
      required: [shape, type, total, offset, data]
      additionalProperties: false
      properties:
        shape: {$ref: "#/components/schemas/Shape"}
        type: {$ref: "#/components/schemas/ValueType"}
        total: {type: integer, format: int64}
        offset: {type: integer, format: int64}
        data: {type: array, description: "Each entry's positions from 0, or its labels, and then its value.", items: {type: array, items: {}}}
        next: {type: integer, format: int64, description: "If there are more, the `offset` of the next page."}
    LabelPage:
      type: object
      required: [shape, labels]
      additionalProperties: false
      properties:
        shape: {$ref: "#/components/schemas/Shape"}
        labels: {type: array, description: "For each axis, its labels in order of position, or null.", items: {}}
        next: {type: integer, format: int64, description: "If an axis has more, the `offset` of the next page."}
    HandedOver:
      type: object
      required: [tensors, jobs]
      properties: {tensors: {type: integer}, jobs: {type: integer}}
    JobPage:
      type: object
      required: [jobs]
      additionalProperties: false
      properties:
        jobs: {type: array, description: Without their errors., items: {$ref: "#/components/schemas/Job"}}
        next: {type: string, description: "If there are more, the `after` of the next page."}
    Explanation:
      type: object
      required: [before, after, shape, type, products, estimated_entries, estimated_bytes, notes, remarks]
      additionalProperties: false
      properties:
        before: {type: string, description: The IR as built.}
        after: {type: string, description: The IR after fusion.}
        shape: {$ref: "#/components/schemas/Shape"}
        type: {$ref: "#/components/schemas/ValueType"}
        dense: {type: boolean, description: "Of an expression: whether the result is."}
        method: {type: string, description: "How most of the product's rows would be computed. The names may change between releases."}
        method_reason: {type: string, description: Why that method was chosen.}
        products: {type: integer, format: int64, description: "Multiplications, before any mask."}
        estimated_entries: {type: integer, format: int64}
        estimated_bytes: {type: integer, format: int64, description: The result's memory.}
        notes: {$ref: "#/components/schemas/Notes"}
        remarks: {$ref: "#/components/schemas/Diagnostics"}
    Results:
      type: object
      required: [results, output, notes, remarks]
      additionalProperties: false
      properties:
        results: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Scalar"}, {$ref: "#/components/schemas/Tensor"}]}}
        output: {type: string, description: What the program printed.}
        notes: {$ref: "#/components/schemas/Notes"}
        remarks: {$ref: "#/components/schemas/Diagnostics"}
    Job:
      type: object
      required: [id, state, progress, owner, created]
      additionalProperties: false
      properties:
        id: {type: string}
        state: {type: string, enum: [queued, running, done, failed, cancelled]}
        owner: {$ref: "#/components/schemas/Owner"}
        created: {$ref: "#/components/schemas/Date"}
        route: {type: string, description: "What was asked, unless the daemon has restarted since."}
        progress: {type: number, minimum: 0, maximum: 1}
        result: {type: string, description: "Once it is done, the path of its result."}
        error: {$ref: "#/components/schemas/Problem"}
    Version:
      type: object
      required: [name, version, build, mlir, engines, limits]
      additionalProperties: false
      properties:
        name: {type: string}
        version: {type: string}
        build: {type: string, description: The fingerprint that is part of every cache key.}
        mlir: {type: string, description: The MLIR release whose syntax is current.}
        limits:
          type: object
          description: In bytes, the flags of these names.
          required: [memory, max_result, max_upload]
          additionalProperties: {type: integer, format: int64}
        engines: {$ref: "#/components/schemas/Engines"}
        routes:
          type: array
          items:
            type: object
            properties:
              method: {type: string}
              path: {type: string}
              operation: {type: string}
              open: {type: boolean, description: It needs no token.}
              parameters: {type: array, items: {type: string}}
    Engines:
      type: array
      items:
        type: object
        required: [name, available]
        additionalProperties: false
        properties:
          name: {type: string}
          available: {type: boolean}
          reason: {type: string, description: Why it is not available.}
          version: {type: string}
          build: {type: string, description: What it adds to a cache key.}
          resident: {type: boolean, description: A toolchain's process serves one request after another.}
          passes: {type: array, description: "A toolchain's, in `/passes` only, and with no defaults.", items: {type: object, required: [name, summary, options]}}
    Passes:
      type: object
      required: [default_optimize, default_run, passes, dialects, engines]
      additionalProperties: false
      properties:
        engines: {$ref: "#/components/schemas/Engines"}
        default_optimize: {type: string}
        default_run: {type: string}
        passes:
          type: array
          items:
            type: object
            required: [name, summary, options]
            properties:
              name: {type: string}
              summary: {type: string}
              options:
                type: array
                items: {type: object, properties: {name: {type: string}, default: {type: string}, summary: {type: string}}}
        dialects:
          type: array
          items:
            type: object
            required: [name, partial, operations]
            properties:
              name: {type: string}
              partial: {type: boolean, description: Its other ops are treated as unregistered.}
              operations: {type: array, items: {type: string}}
