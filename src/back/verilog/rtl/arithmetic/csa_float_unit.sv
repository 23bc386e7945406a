// One operation on IEEE 754 floats whose result has the type of its operands.
//
// Results are rounded to nearest, with ties to even, and subnormals are supported. NEG, ABS and
// COPYSIGN change only the sign bit. Any other operation gives the canonical quiet NaN as its NaN.
module csa_float_unit #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::ADD,
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] c,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  // The position of the sign bit.
  localparam int SIGN = EXPONENT_BITS + FRACTION_BITS;

  case (OPERATION)
    csa_pkg::ADD: begin : g_add
      csa_float_add #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_add (
          .a, .b, .result
      );
    end
    csa_pkg::SUB: begin : g_subtract
      csa_float_add #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_add (
          .a, .b({!b[SIGN], b[SIGN-1:0]}), .result
      );
    end
    csa_pkg::MUL: begin : g_multiply
      csa_float_multiply #(
          .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
      ) u_multiply (
          .a, .b, .result
      );
    end
    csa_pkg::FMA: begin : g_fma
      csa_float_fma #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_fma (
          .a, .b, .c, .result
      );
    end
    csa_pkg::DIV: begin : g_divide
      csa_float_divide #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_divide (
          .a, .b, .result
      );
    end
    csa_pkg::SQRT: begin : g_sqrt
      csa_float_sqrt #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_sqrt (
          .a, .result
      );
    end
    csa_pkg::MIN, csa_pkg::MAX: begin : g_min_max
      csa_float_min_max #(
          .OPERATION(OPERATION), .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
      ) u_min_max (
          .a, .b, .result
      );
    end
    csa_pkg::FLOOR, csa_pkg::CEIL, csa_pkg::TRUNC, csa_pkg::NEAREST: begin : g_integral
      csa_float_to_integral #(
          .OPERATION(OPERATION), .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
      ) u_integral (
          .a, .result
      );
    end
    csa_pkg::NEG: begin : g_negate
      assign result = {!a[SIGN], a[SIGN-1:0]};
    end
    csa_pkg::ABS: begin : g_abs
      assign result = {1'b0, a[SIGN-1:0]};
    end
    csa_pkg::COPYSIGN: begin : g_copysign
      assign result = {b[SIGN], a[SIGN-1:0]};
    end
  endcase

  // Only FMA reads all three operands, and ABS and COPYSIGN ignore the sign of `a`.
  logic [SIGN:0] unused_operands;
  assign unused_operands = a | b | c;
endmodule
