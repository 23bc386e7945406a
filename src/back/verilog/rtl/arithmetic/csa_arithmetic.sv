// One scalar operation, as combinational logic. The module that uses it adds pipeline registers.
//
// The parameters choose one unit, so an instance holds only the logic of its own operation. The
// unit is as wide as the type: this module narrows the operands and extends the result to a word.
// When `fault` reports a fault, `result` has no meaning.
module csa_arithmetic #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    // The type of `a`.
    parameter csa_pkg::type_t TYPE = csa_pkg::I32,
    // The type that CONVERT converts to. Other operations ignore it.
    parameter csa_pkg::type_t TO = csa_pkg::I32
) (
    input  logic [63:0]     a,
    input  logic [63:0]     b,
    input  logic [63:0]     c,
    output logic [63:0]     result,
    output csa_pkg::fault_t fault
);
  localparam logic IS_COMPARISON = OPERATION >= csa_pkg::EQ && OPERATION <= csa_pkg::GE;
  // BITCAST changes the type too, but neither its width nor the way that it is extended.
  localparam csa_pkg::type_t RESULT_TYPE =
      IS_COMPARISON ? csa_pkg::BOOL : OPERATION == csa_pkg::CONVERT ? TO : TYPE;
  localparam int WIDTH = csa_pkg::bits_of(TYPE);
  localparam int RESULT_WIDTH = csa_pkg::bits_of(RESULT_TYPE);
  localparam logic SIGNED = csa_pkg::is_signed(TYPE);
  localparam int EXPONENT_BITS = TYPE == csa_pkg::F32 ? 8 : 11;
  localparam int FRACTION_BITS = TYPE == csa_pkg::F32 ? 23 : 52;

  logic [RESULT_WIDTH-1:0] narrow_result;

  if (OPERATION == csa_pkg::BITCAST) begin : g_bitcast
    assign narrow_result = a[WIDTH-1:0];
    assign fault = csa_pkg::NO_FAULT;
  end else if (OPERATION == csa_pkg::CONVERT) begin : g_convert
    csa_convert #(
        .FROM(TYPE), .FROM_WIDTH(WIDTH), .TO(TO), .TO_WIDTH(RESULT_WIDTH)
    ) u_convert (
        .a(a[WIDTH-1:0]), .result(narrow_result), .fault
    );
  end else if (IS_COMPARISON && csa_pkg::is_float(TYPE)) begin : g_float_compare
    logic unused_unordered;
    csa_float_compare #(
        .OPERATION(OPERATION), .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
    ) u_compare (
        .a(a[WIDTH-1:0]), .b(b[WIDTH-1:0]), .result(narrow_result), .unordered(unused_unordered)
    );
    assign fault = csa_pkg::NO_FAULT;
  end else if (IS_COMPARISON) begin : g_integer_compare
    csa_integer_compare #(.OPERATION(OPERATION), .WIDTH(WIDTH), .SIGNED(SIGNED)) u_compare (
        .a(a[WIDTH-1:0]), .b(b[WIDTH-1:0]), .result(narrow_result)
    );
    assign fault = csa_pkg::NO_FAULT;
  end else if (csa_pkg::is_float(TYPE)) begin : g_float
    csa_float_unit #(
        .OPERATION(OPERATION), .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
    ) u_float (
        .a(a[WIDTH-1:0]), .b(b[WIDTH-1:0]), .c(c[WIDTH-1:0]), .result(narrow_result)
    );
    assign fault = csa_pkg::NO_FAULT;
  end else begin : g_integer
    csa_integer_unit #(.OPERATION(OPERATION), .WIDTH(WIDTH), .SIGNED(SIGNED)) u_integer (
        .a(a[WIDTH-1:0]), .b(b[WIDTH-1:0]), .result(narrow_result), .fault
    );
  end

  csa_resize #(
      .FROM_WIDTH(RESULT_WIDTH), .TO_WIDTH(64), .SIGNED(csa_pkg::is_signed(RESULT_TYPE))
  ) u_extend (
      .a(narrow_result), .result
  );

  // Most operations ignore an operand, and a narrow type ignores the upper bits of each.
  logic [63:0] unused_operands;
  assign unused_operands = a | b | c;
endmodule
