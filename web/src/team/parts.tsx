import {
  Button,
  CopyButton,
  Group,
  Modal,
  PasswordInput,
  type PasswordInputProps,
  Select,
  type SelectProps,
  Stack,
  TextInput,
} from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconCopy } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { capitalised } from "../words";
import { may, ROLE_MEANINGS, ROLES, type Role } from "./session";
import { useAction } from "./useAction";
import "./team.css";

const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const shownTime = (time: string | null) => (time ? when.format(new Date(time)) : "Never");

export function Trouble({ children }: { children?: string }) {
  if (!children) return null;
  return (
    <p className="trouble" role="alert">
      <IconAlertTriangle size={15} aria-hidden />
      {children}
    </p>
  );
}

export function Password({ isNew, ...props }: PasswordInputProps & { isNew?: boolean }) {
  return (
    <PasswordInput
      size="sm"
      required
      withAsterisk={false}
      autoComplete={isNew ? "new-password" : "current-password"}
      description={isNew && "At least 12 characters. A few unrelated words make a good one."}
      visibilityToggleButtonProps={{ "aria-label": "Show or hide it", tabIndex: 0 }}
      {...props}
    />
  );
}

type RoleProps = Omit<SelectProps, "value" | "onChange"> & {
  value: Role;
  onChange: (role: Role) => void;
};

/** Offers the roles up to the user's own. */
export function RoleSelect({ onChange, ...props }: RoleProps) {
  return (
    <Select
      allowDeselect={false}
      comboboxProps={{ width: 360, position: "bottom-start", shadow: "md" }}
      data={ROLES.filter(may).map((value) => ({ value, label: capitalised(value) }))}
      renderOption={({ option }) => (
        <span className="role-option">
          <b>{option.label}</b>
          {ROLE_MEANINGS[option.value as Role]}
        </span>
      )}
      onChange={(role) => onChange(role as Role)}
      {...props}
    />
  );
}

interface SectionProps {
  title: string;
  about: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

export function Section({ title, about, action, children }: SectionProps) {
  return (
    <section className="team-section" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          <p className="quiet">{about}</p>
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

interface QuestionProps {
  title: string;
  action: string;
  isDangerous?: boolean;
  act: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A form in a dialog. It stays open, and says why, if the server refuses. */
export function Question({ title, action, isDangerous, act, onClose, children }: QuestionProps) {
  const { submit, isBusy, error } = useAction(act);
  return (
    <Modal opened onClose={onClose} title={title} size={440} yOffset="18vh">
      <form onSubmit={submit}>
        <Stack gap="sm">
          {children}
          <Trouble>{error}</Trouble>
          <Group justify="flex-end" gap="xs" mt={4}>
            <Button variant="default" onClick={onClose}>
              Cancel
            </Button>
            <Button type="submit" color={isDangerous ? "red.9" : undefined} loading={isBusy}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

interface SecretProps {
  title: string;
  label: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

/** Shows a token or a link for the only time. */
export function Secret({ title, label, secret, onClose, children }: SecretProps) {
  return (
    <Modal
      opened
      onClose={onClose}
      title={title}
      size={560}
      yOffset="18vh"
      closeOnClickOutside={false}
    >
      <Stack gap="sm">
        {children}
        <Group gap="xs" wrap="nowrap">
          <TextInput
            flex={1}
            readOnly
            data-autofocus
            className="secret"
            aria-label={label}
            value={secret}
            onFocus={(event) => event.currentTarget.select()}
          />
          {isSecureContext && (
            <CopyButton value={secret}>
              {({ copied, copy }) => (
                <Button
                  variant="default"
                  w={92}
                  leftSection={copied ? <IconCheck size={14} /> : <IconCopy size={14} />}
                  onClick={copy}
                >
                  {copied ? "Copied" : "Copy"}
                </Button>
              )}
            </CopyButton>
          )}
        </Group>
        <Group justify="flex-end">
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Modal>
  );
}
