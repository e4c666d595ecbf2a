// The three ways in which a student's games reach the server: a file, this browser's games, or an account.

import type { Schemas } from "../schema";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ask, request } from "../api";
import { writeGames } from "../engine";
import { allGames, isBlank, namedTree } from "../game/saved";
import { useAction } from "../hooks";
import { said, t } from "../text";
import { Card, Field, FileButton, Form, Trouble } from "../widgets";

type Added = Schemas["AddedGames"];

interface Props {
  /** The teacher's choice; empty for the visitor's own. */
  student: string;
  account: string | null;
  allowsAccounts: boolean;
  isFetching: boolean;
  onAdd: () => void;
}

export function AddGames({ student, account, allowsAccounts, isFetching, onAdd }: Props): VNode {
  const [player, setPlayer] = useState("");
  const [added, setAdded] = useState<Added>();
  const { run, error } = useAction();
  const fault = added?.fault_sentences?.[0];
  const whose: Record<string, string> = student ? { student } : {};
  const send = (file: () => Promise<Blob>): void =>
    run(async () => {
      setAdded(undefined);
      setAdded(await ask<Added>("POST", `games?${new URLSearchParams({ ...whose, player })}`, await file()));
      onAdd();
    });
  const fetchGames = ({ service = "", user = "" }: Record<string, string>): void =>
    run(async () => {
      const name = `${service}:@${user.trim().replace(/^@/, "")}`;
      await request("PUT", `account?${new URLSearchParams(whose)}`, { account: name });
      onAdd();
    });
  const finished = allGames().filter((game) => !isBlank(game) && game.tree.result !== "*");
  const [service, user] = account?.split(":@") ?? [];
  return (
    <Card title={t("addGames")}>
      <div class="row bottom">
        <Field label="nameInGames">
          <input
            value={player}
            placeholder={t("optional")}
            onInput={({ currentTarget }) => setPlayer(currentTarget.value)}
          />
        </Field>
        <FileButton label="sendFile" onFile={(file) => send(async () => file)} />
        {!student && finished.length > 0 && (
          <button onClick={() => send(async () => new Blob([await writeGames(finished.map(namedTree))]))}>
            {t("sendBrowsersGames")}
          </button>
        )}
      </div>
      {allowsAccounts ? (
        <Form class="row bottom" onSubmit={fetchGames}>
          <Field label="service">
            <select name="service">
              <option value="lichess">Lichess</option>
              <option value="chesscom" selected={service === "chesscom" || undefined}>
                Chess.com
              </option>
            </select>
          </Field>
          <Field label="userName">
            <input name="user" required defaultValue={user} autocomplete="off" autocapitalize="off" />
          </Field>
          <button disabled={isFetching}>{t(isFetching ? "fetching" : "fetchGames")}</button>
        </Form>
      ) : (
        <small>{t("problem.accounts_off")}</small>
      )}
      {added && (
        <p role="status">
          {t("gamesAdded", { added: added.added, known: added.known, others: added.others })}
        </p>
      )}
      <Trouble error={error ?? (fault && `${t("import.leftOut")} ${said(fault)}`)} />
    </Card>
  );
}
