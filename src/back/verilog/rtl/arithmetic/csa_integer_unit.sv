// One operation on integers or `bool` whose result has the type of its operands.
//
// Arithmetic wraps. The count of a shift or a rotation is taken modulo the width, which is a power
// of two. Only division and remainder can fault.
module csa_integer_unit #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter int WIDTH = 32,
    parameter logic SIGNED = 1'b1
) (
    input  logic [WIDTH-1:0] a,
    input  logic [WIDTH-1:0] b,
    output logic [WIDTH-1:0] result,
    output csa_pkg::fault_t  fault
);
  case (OPERATION)
    csa_pkg::ADD: begin : g_add
      assign result = a + b;
    end
    csa_pkg::SUB: begin : g_subtract
      assign result = a - b;
    end
    csa_pkg::MUL: begin : g_multiply
      assign result = a * b;
    end
    csa_pkg::DIV, csa_pkg::REM: begin : g_divide
      csa_integer_divide #(.OPERATION(OPERATION), .WIDTH(WIDTH), .SIGNED(SIGNED)) u_divide (
          .a, .b, .result, .fault
      );
    end
    csa_pkg::MIN, csa_pkg::MAX: begin : g_min_max
      localparam csa_pkg::operation_t TEST = OPERATION == csa_pkg::MIN ? csa_pkg::LT : csa_pkg::GT;
      logic choose_a;
      csa_integer_compare #(.OPERATION(TEST), .WIDTH(WIDTH), .SIGNED(SIGNED)) u_compare (
          .a, .b, .result(choose_a)
      );
      assign result = choose_a ? a : b;
    end
    csa_pkg::AND: begin : g_and
      assign result = a & b;
    end
    csa_pkg::OR: begin : g_or
      assign result = a | b;
    end
    csa_pkg::XOR: begin : g_xor
      assign result = a ^ b;
    end
    csa_pkg::SHL, csa_pkg::SHR, csa_pkg::ROTL, csa_pkg::ROTR: begin : g_shift
      csa_integer_shift #(.OPERATION(OPERATION), .WIDTH(WIDTH), .SIGNED(SIGNED)) u_shift (
          .a, .count(b[$clog2(WIDTH)-1:0]), .result
      );
    end
    csa_pkg::NEG: begin : g_negate
      assign result = -a;
    end
    csa_pkg::NOT: begin : g_not
      assign result = ~a;
    end
    csa_pkg::ABS: begin : g_abs
      assign result = SIGNED && a[WIDTH-1] ? -a : a;
    end
    csa_pkg::CLZ, csa_pkg::CTZ, csa_pkg::POPCOUNT: begin : g_count
      csa_integer_count #(.OPERATION(OPERATION), .WIDTH(WIDTH)) u_count (.a, .result);
    end
  endcase

  if (OPERATION != csa_pkg::DIV && OPERATION != csa_pkg::REM) begin : g_no_fault
    assign fault = csa_pkg::NO_FAULT;
  end

  // A unary operation ignores `b`, and a shift ignores its upper bits.
  logic [WIDTH-1:0] unused_operand;
  assign unused_operand = b;
endmodule
